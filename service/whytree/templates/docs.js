// Sends the requests that are tried on the API page.

/** Sends the request that a form of the API page describes, and returns the response. */
function sendRequest(form) {
  const filledFields = [...new FormData(form)].filter(([, value]) => value);
  const url = `${form.dataset.path}?${new URLSearchParams(filledFields)}`;
  const body = form.querySelector("textarea");
  if (!body) {
    return fetch(url);
  }
  return fetch(url, { method: "POST", body: body.value });
}

/** Returns a response's body as text, indented if it is JSON. */
async function readableBody(response) {
  if (response.headers.get("content-type")?.includes("json")) {
    return JSON.stringify(await response.json(), null, 2);
  }
  return response.text();
}

/** Handles a form of the API page: sends its request, and shows the answer below it. */
async function tryRequest(event) {
  event.preventDefault();
  const form = event.target;
  const output = form.querySelector("pre");
  try {
    const response = await sendRequest(form);
    output.textContent = `${response.status}\n${await readableBody(response)}`;
  } catch (error) {
    output.textContent = error;
  }
}

for (const form of document.querySelectorAll("form[data-path]")) {
  form.addEventListener("submit", tryRequest);
}
