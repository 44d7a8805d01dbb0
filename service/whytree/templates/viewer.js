// Zooms and searches the tree viewer, and follows links to its rules. Folding needs no script.
// Events are handled at the document, so a viewer that is put in later works too.
(() => {
  const ZOOM_STEP = 1.25;
  const LEAST_ZOOM = 0.2;
  const MOST_ZOOM = 2;

  function unfoldTo(node) {
    for (let list = node.closest("ul"); list; list = list.parentElement.closest(".viewer ul")) {
      const fold = list.previousElementSibling;
      if (fold?.matches("details")) fold.open = true;
    }
  }

  /** Brings a node to the middle of its viewer, without moving the page. */
  function centre(node) {
    const canvas = node.closest(".canvas");
    const inner = node.getBoundingClientRect();
    const outer = canvas.getBoundingClientRect();
    canvas.scrollBy(
      inner.left + inner.width / 2 - (outer.left + outer.width / 2),
      inner.top + inner.height / 2 - (outer.top + outer.height / 2),
    );
  }

  function makeCurrent(node) {
    node.closest(".viewer").querySelector(".current")?.classList.remove("current");
    node.classList.add("current");
    unfoldTo(node);
    centre(node);
  }

  /** Returns a rule by its number, or else the nodes whose column, test or outcome has the words. */
  function find(viewer, query) {
    const words = query.trim().toLowerCase();
    if (!words) return [];
    const number = words.match(/^(?:rule|#)?\s*(\d+)$/)?.[1];
    const rule = number && viewer.querySelector(`#rule-${Number(number)}`);
    if (rule) return [rule];
    return [...viewer.querySelectorAll(".node")].filter((node) => {
      const lines = node.matches(".leaf") ? node.textContent : node.firstChild.textContent;
      const text = `${node.dataset.column} ${lines}`.replace(/[\u2068\u2069]/g, "");
      return text.toLowerCase().includes(words);
    });
  }

  function search(viewer, query) {
    for (const node of viewer.querySelectorAll(".match, .current")) {
      node.classList.remove("match", "current");
    }
    for (const node of find(viewer, query)) {
      node.classList.add("match");
      unfoldTo(node);
    }
    viewer.querySelector("output").value = query.trim() ? "0 / 0" : "";
    step(viewer, 1);
  }

  /** Moves to the next match, or with -1 to the one before. */
  function step(viewer, direction) {
    const matches = [...viewer.querySelectorAll(".match")];
    if (!matches.length) return;
    const current = matches.indexOf(viewer.querySelector(".current"));
    const next = (current + direction + matches.length) % matches.length;
    makeCurrent(matches[next]);
    viewer.querySelector("output").value = `${next + 1} / ${matches.length}`;
  }

  function zoom(viewer, factor) {
    const before = Number(viewer.style.getPropertyValue("--zoom") || 1);
    const after = Math.min(Math.max(before * factor, LEAST_ZOOM), MOST_ZOOM);
    const canvas = viewer.querySelector(".canvas");
    const { scrollLeft, scrollTop } = canvas;
    viewer.style.setProperty("--zoom", after);
    canvas.scrollTo((scrollLeft * after) / before, (scrollTop * after) / before);
  }

  /** Unfolds every branch, or folds all but the first question and the lit path. */
  function setAll(viewer, open) {
    viewer.querySelectorAll("details").forEach((fold, place) => {
      fold.open = open || place === 0 || fold.parentElement.matches(".lit");
    });
  }

  function showRule(hash) {
    const rule = /^#rule-\d+$/.test(hash) && document.querySelector(hash);
    if (!rule) return false;
    makeCurrent(rule);
    rule.closest(".canvas").scrollIntoView({ block: "nearest" });
    rule.focus({ preventScroll: true });
    return true;
  }

  const TOOLS = {
    previous: (viewer) => step(viewer, -1),
    next: (viewer) => step(viewer, 1),
    "zoom-out": (viewer) => zoom(viewer, 1 / ZOOM_STEP),
    "zoom-in": (viewer) => zoom(viewer, ZOOM_STEP),
    unfold: (viewer) => setAll(viewer, true),
    fold: (viewer) => setAll(viewer, false),
  };

  document.documentElement.classList.add("has-viewer-script");
  document.addEventListener("click", (event) => {
    const button = event.target.closest(".viewer [data-tool]");
    if (button) TOOLS[button.dataset.tool](button.closest(".viewer"));
    const link = event.target.closest("a[href^='#rule-']");
    if (link && showRule(link.hash)) event.preventDefault();
  });
  document.addEventListener("input", (event) => {
    if (event.target.matches(".viewer input")) search(event.target.closest(".viewer"), event.target.value);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches(".viewer input")) {
      step(event.target.closest(".viewer"), event.shiftKey ? -1 : 1);
    }
  });
  addEventListener("hashchange", () => showRule(location.hash));
  addEventListener("load", () => showRule(location.hash));
})();
