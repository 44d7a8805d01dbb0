// Conveniences only: the decision page works without this file.
const printButton = document.getElementById("print");
if (printButton) {
  printButton.hidden = false;
  printButton.addEventListener("click", () => window.print());
}

// Bring the end of the lit path into view, without moving the page.
const leaf = [...document.querySelectorAll(".tree .lit .box")].at(-1);
if (leaf) {
  const frame = leaf.closest(".tree");
  const box = leaf.getBoundingClientRect();
  const view = frame.getBoundingClientRect();
  const across = Math.max(0, box.right + 30 - view.right) + Math.min(0, box.left - 30 - view.left);
  frame.scrollBy(across, box.top - view.top - view.height / 2);
}

for (const form of document.querySelectorAll("form[data-path]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const body = form.querySelector("textarea")?.value;
    const output = form.querySelector("pre");
    try {
      const response = await fetch(`.${form.dataset.path}?${query}`, body === undefined ? {} : { method: "POST", body });
      const isJson = response.headers.get("content-type")?.includes("json");
      const text = isJson ? JSON.stringify(await response.json(), null, 2) : await response.text();
      output.textContent = `${response.status}\n${text}`;
    } catch (error) {
      output.textContent = error;
    }
  });
}
