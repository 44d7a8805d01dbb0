// Conveniences only: the decision page works without this file.

const LEAF_MARGIN = 30; // pixels kept beside the lit leaf

/** Shows the print button, which needs JavaScript. */
function enablePrinting(button) {
  button.hidden = false;
  button.addEventListener("click", () => window.print());
}

/** Scrolls the tree's frame until the lit leaf is in view, without moving the page. */
function scrollToLeaf(leaf) {
  const frame = leaf.closest(".tree");
  const box = leaf.getBoundingClientRect();
  const view = frame.getBoundingClientRect();
  const pastRight = Math.max(0, box.right + LEAF_MARGIN - view.right);
  const pastLeft = Math.min(0, box.left - LEAF_MARGIN - view.left);
  const belowMiddle = box.top - view.top - view.height / 2;
  frame.scrollBy(pastRight + pastLeft, belowMiddle);
}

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

const printButton = document.getElementById("print");
if (printButton) {
  enablePrinting(printButton);
}

const litLeaf = [...document.querySelectorAll(".tree .lit .box")].at(-1);
if (litLeaf) {
  scrollToLeaf(litLeaf);
}

for (const form of document.querySelectorAll("form[data-path]")) {
  form.addEventListener("submit", tryRequest);
}
