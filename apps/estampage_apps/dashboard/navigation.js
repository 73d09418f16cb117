// Routes links and controls through the History API. Streamlit reruns the script on `popstate`,
// so a page is a function of its URL, and opening one needs no reload. See page_state.py.
(() => {
  if (window.estampageNavigation) return;
  window.estampageNavigation = true;
  let focusSelector = null;
  let lastRenderId = null;

  function requestRerun() {
    document.body.classList.add("loading");
    window.dispatchEvent(new PopStateEvent("popstate"));
  }

  // A link adds one history entry.
  document.addEventListener("click", (event) => {
    const link = event.target.closest(".stHtml a[href]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    focusSelector = null;
    history.pushState(null, "", link.href);
    document.querySelector(".stMain").scrollTo(0, 0);
    requestRerun();
  });

  // A control replaces the current entry, so that Back returns to the previous page.
  document.addEventListener("change", ({ target: control }) => {
    if (!control.closest(".controls")) return;
    const url = new URL(location.href);
    const value = control.type === "checkbox" && !control.checked ? "" : control.value;
    url.searchParams.set(control.name, value);
    url.searchParams.append("changed", control.name);
    const state = control.type === "radio" ? ":checked" : "";
    focusSelector = `.controls [name="${control.name}"]${state}`;
    history.replaceState(null, "", url);
    requestRerun();
  });

  document.addEventListener("input", ({ target: control }) => {
    if (control.matches(".controls [type=range]")) control.nextElementSibling.value = control.value;
  });

  // The script's last element has the complete URL of what it rendered.
  new MutationObserver(() => {
    const marker = document.getElementById("rendered-view");
    if (!marker || marker.dataset.renderId === lastRenderId) return;
    lastRenderId = marker.dataset.renderId;
    const { page, requestedQuery, url } = marker.dataset;
    const normalizeQuery = (query) => [...new URLSearchParams(query)].sort().join();
    const isCurrent =
      location.pathname.split("/").pop() === page &&
      normalizeQuery(location.search) === normalizeQuery(requestedQuery);
    if (isCurrent && url) history.replaceState(null, "", url);
    if (isCurrent) document.body.classList.remove("loading");
    if (focusSelector && document.activeElement === document.body) {
      document.querySelector(focusSelector)?.focus({ preventScroll: true });
    }
  }).observe(document.body, { childList: true, subtree: true });
})();
