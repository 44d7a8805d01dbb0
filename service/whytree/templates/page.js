// Conveniences only: the decision page works without this file.
//
// The form is sent from here, and each answer is kept in its entry of the tab's history. So Back
// and Reload show a decision without sending it again, and the browser's cache holds no details.

const RULE_MARGIN = 60; // pixels kept below the decision's rule

let shown = { id: newId(), html: document.documentElement.outerHTML, isAnswer: false };
let decidedDetails = typedDetails();
let isSending = false;

function newId() {
  return `${Date.now()}-${Math.random()}`;
}

function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

/** Returns all that is typed or chosen in the form, apart from the header's menus. */
function typedDetails() {
  const fields = [...document.querySelectorAll("#details :is(input, select, textarea)")];
  return JSON.stringify(fields.map((field) => [field.value, field.checked]));
}

/** Scrolls the tree's frame until the decision's rule is in view, without moving the page. */
function scrollToRule() {
  const rule = document.querySelector(".viewer .lit > .leaf");
  if (rule) {
    const frame = rule.closest(".canvas");
    const below = rule.getBoundingClientRect().bottom - frame.getBoundingClientRect().bottom;
    frame.scrollBy(0, Math.max(0, below + RULE_MARGIN));
  }
}

/** Replaces the page with one from the service, or from the history. */
function show(entry) {
  const page = parse(entry.html);
  document.title = page.title;
  document.documentElement.lang = page.documentElement.lang;
  document.documentElement.dir = page.documentElement.dir;
  document.body.replaceWith(page.body);
  scrollToRule();
  shown = entry;
  decidedDetails = typedDetails();
}

/** Shows one of the notices that say why the form was not answered, and keeps what was typed. */
function showTrouble(id, text) {
  for (const notice of document.querySelectorAll("#trouble > *")) {
    notice.hidden = notice.id !== id;
  }
  const notice = document.getElementById(id);
  if (text) {
    notice.textContent = text;
  }
  notice.scrollIntoView({ block: "nearest" });
}

/** Puts the keyboard where the user goes on from, after pressing a button. */
function moveFocus(buttonId) {
  const selectors = { show: "#show", clear: "#c1" };
  const wrongField = document.querySelector("[aria-invalid=true]");
  const decision = document.getElementById("decision");
  const next = buttonId in selectors ? document.querySelector(selectors[buttonId]) : wrongField;
  if (next) {
    next.focus();
  } else {
    decision.focus({ preventScroll: true });
    decision.scrollIntoView();
  }
}

/** Posts the form, and shows the answer as a new entry of the history. */
async function send(form, button) {
  const response = await fetch(form.getAttribute("action"), {
    method: "POST",
    body: new URLSearchParams(new FormData(form, button)),
    headers: { accept: "text/html" },
    cache: "no-store",
  });
  const html = await response.text();
  const page = parse(html);
  const failure = page.getElementById("failure");
  if (response.status === 401) {
    showTrouble("signed-out");
  } else if (failure) {
    showTrouble("refused", failure.textContent);
  } else if (!page.getElementById("details")) {
    showTrouble("unreachable"); // such as a proxy's own error page
  } else {
    const entry = { id: newId(), html, isAnswer: true };
    history.pushState(entry, "", response.url);
    show(entry);
    moveFocus(button?.id);
  }
}

document.addEventListener("submit", async (event) => {
  if (!event.target.matches("#details")) {
    return;
  }
  event.preventDefault();
  if (isSending) {
    return; // a double click must not be logged as two decisions
  }
  isSending = true;
  try {
    await send(event.target, event.submitter);
  } catch {
    showTrouble("unreachable");
  } finally {
    isSending = false;
  }
});

document.addEventListener("input", () => {
  document.querySelector("main").classList.toggle("edited", typedDetails() !== decidedDetails);
});

document.addEventListener("click", (event) => {
  if (event.target.id === "print") {
    window.print();
  }
});

window.addEventListener("popstate", ({ state }) => {
  if (!state) {
    history.replaceState(shown, ""); // a link within the page made this entry
  } else if (state.id !== shown.id) {
    show(state);
  }
});

document.documentElement.classList.add("scripted");
if (history.state?.isAnswer) {
  show(history.state);
} else {
  history.replaceState(shown, "");
  scrollToRule();
}
