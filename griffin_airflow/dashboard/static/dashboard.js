// The side panel, links into Airflow, and the requests that write.
import { drawCharts } from "./charts.js";
import { mapFields } from "./mapping.js";

const panel = document.querySelector("#panel");
const refusal = document.querySelector("#refusal");
let newestQuery;

async function send(url, options = {}) {
  refusal.hidden = true;
  try {
    const answer = await fetch(url, { headers: { "x-griffin": "1" }, ...options });
    if (answer.ok) return answer;
    refusal.textContent = await answer.json().then((error) => error.message, () => answer.statusText);
  } catch {
    refusal.textContent = "Airflow cannot be reached.";
  }
  refusal.hidden = false;
  refusal.scrollIntoView({ block: "nearest" });
}

function showPanel(isShown) {
  panel.hidden = !isShown;
  dispatchEvent(new Event("resize"));
  document.querySelector(".cell:focus")?.scrollIntoView({ block: "nearest", inline: "center" });
}

async function openPanel(query) {
  newestQuery = query;
  const html = await (await send(`panel?${query}`))?.text();
  if (query !== newestQuery) return;
  showPanel(Boolean(html));
  panel.lastElementChild.innerHTML = html ?? ""; // The server has escaped every value.
  drawCharts(panel, openPanel);
}

// The frame's sandbox forbids navigating the page around it, so its router is told instead.
function showInAirflow(url) {
  parent.history.pushState(null, "", url);
  parent.dispatchEvent(new PopStateEvent("popstate"));
}

// It forbids dialogs too, so deleting takes a second click.
async function remove(button) {
  if (button.textContent === "Delete") button.textContent = "Really delete?";
  else if (await send(button.dataset.delete, { method: "DELETE" })) location.reload();
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("[data-panel], [data-airflow], [data-delete], .close");
  if (!target) return;
  if (target.dataset.panel) openPanel(target.dataset.panel);
  else if (target.dataset.delete) remove(target);
  else if (target.matches(".close")) showPanel(false);
  else if (window.frameElement) {
    event.preventDefault();
    showInAirflow(target.href);
  }
});
document.addEventListener("keydown", (event) => event.key === "Escape" && showPanel(false));

for (const select of document.querySelectorAll("form.bar select")) {
  select.addEventListener("change", () => {
    if (select.name === "span") select.form.start.value = select.form.end.value = "";
    select.form.submit();
  });
}

for (const form of document.querySelectorAll("form[data-save]")) {
  const mapping = form.dataset.choices ? mapFields(form) : () => ({});
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const filled = [...new FormData(form)].filter(([, value]) => value !== "");
    const body = JSON.stringify({ ...Object.fromEntries(filled), ...mapping() });
    const { save, method, then } = form.dataset;
    if (await send(save, { method, body })) location.assign(then);
  });
}

drawCharts(document, openPanel);
document.addEventListener("theme", () => drawCharts(document, openPanel));
const opened = document.querySelector("[data-open]");
if (opened) openPanel(opened.dataset.open);
