/**
 * @file The entry point.
 *
 * page.py concatenates the scripts of this directory into the body of one function, so they have
 * a common scope and no imports. Gradio calls that function with:
 * - `element`: the component's DOM element;
 * - `props`: the keyword arguments in `_build_result_viewer`, and `value`, the last camera photo;
 * - `trigger(eventName, data)`: runs the Python listeners of an event;
 * - `watch(propName, callback)`: calls `callback` when Python updates a prop.
 */

const connection = new Connection();
const resultViewer = new ResultViewer(element.attachShadow({ mode: "open" }));
const saveStatus = new SaveStatus(resultViewer);
element.shadowRoot.append(saveStatus.node);

connection.addEventListener("change", () => saveStatus.render());
resultViewer.corrections.addEventListener("statechange", () => saveStatus.render());
resultViewer.corrections.addEventListener("replace", ({ detail }) => {
  if (detail.imageId === resultViewer.imageView?.id) resultViewer.render();
});
window.addEventListener("beforeunload", (event) => {
  if (resultViewer.corrections.saveState !== "saved") event.preventDefault();
});

// page.py dispatches these two events from the Gradio controls.
document.addEventListener("estampage-options", () => connection.handleOptionChange());
document.addEventListener("estampage-level", ({ detail }) => {
  connection.level = detail;
});
watch("value", async () => {
  if (!props.value) return;
  const { name, dataUrl } = JSON.parse(props.value);
  connection.uploader.addFiles([new File([await (await fetch(dataUrl)).blob()], name)]);
});

connection.uploader.listenForFiles();
connection.startPolling(resultViewer);
