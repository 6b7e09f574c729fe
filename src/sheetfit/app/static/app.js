"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const settings = document.body.dataset;

function showError(text, form) {
  for (const old of all(".notice.sent")) old.remove();
  const note = form ? form.appendChild(document.createElement("p")) : document.getElementById("alert");
  if (form) note.className = "notice bad sent";
  Object.assign(note, { textContent: text, hidden: false, role: "alert" });
  note.scrollIntoView({ block: "nearest" });
}

// Posting forms. A refusal is shown in the form, which keeps what was typed.

let isSending = false;

function send(form, body) {
  if (isSending) return;
  const request = new XMLHttpRequest();
  const bar = form.querySelector("progress");
  const setBusy = (is) => {
    form.ariaBusy = isSending = is;
    if (bar) bar.hidden = !is;
  };
  request.open("POST", form.getAttribute("action") ?? location.href);
  request.setRequestHeader("X-Requested-With", "XMLHttpRequest");
  request.upload.onprogress = ({ loaded, total }) => {
    if (loaded < total) bar?.setAttribute("value", loaded / total);
    else bar?.removeAttribute("value");
  };
  request.onloadend = () => {
    if (request.status === 204) return goTo(request.getResponseHeader("Location"));
    setBusy(false);
    showError(request.responseText || settings.offline, form.matches(".inline") ? null : form);
  };
  setBusy(true);
  request.send(body);
}

function goTo(address) {
  const target = new URL(address, location.href);
  const isHere = target.pathname + target.search === location.pathname + location.search;
  if (isHere) location.reload();
  else location.assign(target);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if ("busy" in form.dataset) form.ariaBusy = true;
  if (!("send" in form.dataset)) return;
  event.preventDefault();
  send(form, new FormData(form, event.submitter));
});

// A page that the Back button brings up may be out of date.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// Dropping files and folders.

async function filesIn(entry) {
  if (entry.isFile) return [[await new Promise((...ends) => entry.file(...ends)), entry.fullPath]];
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const batch = await new Promise((...ends) => reader.readEntries(...ends));
    if (!batch.length) return found;
    for (const inner of batch) found.push(...(await filesIn(inner)));
  }
}

function upload(form, files) {
  const bytes = files.reduce((sum, [file]) => sum + file.size, 0);
  if (bytes > settings.mostBytes || files.length > settings.mostFiles) return showError(settings.tooLarge, form);
  const body = new FormData();
  for (const [file, path] of files) body.append("files", file, path);
  if (files.length) send(form, body);
}

for (const form of all("form.drop")) {
  const input = form.elements.files;
  input.addEventListener("change", () => {
    upload(form, [...input.files].map((file) => [file, file.name]));
    input.value = "";
  });
  form.addEventListener("dragover", () => form.classList.add("over"));
  form.addEventListener("dragleave", () => form.classList.remove("over"));
  form.addEventListener("drop", async ({ dataTransfer }) => {
    form.classList.remove("over");
    const plain = [...dataTransfer.files].map((file) => [file, file.name]);
    const entries = [...dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!entries.some((entry) => entry.isDirectory)) return upload(form, plain);
    upload(form, (await Promise.all(entries.map(filesIn))).flat());
  });
}
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());

// Downloads take a while to make, and may be refused.

for (const link of all("a[data-download]")) {
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    link.ariaBusy = true;
    try {
      const answer = await fetch(link.href, { headers: { "X-Requested-With": "XMLHttpRequest" } });
      if (!answer.ok) return showError(await answer.text());
      const saver = document.createElement("a");
      saver.href = URL.createObjectURL(await answer.blob());
      saver.download = decodeURIComponent(answer.headers.get("X-File-Name"));
      saver.click();
    } catch {
      showError(settings.offline);
    } finally {
      link.ariaBusy = false;
    }
  });
}
document.getElementById("alert").addEventListener("click", ({ target }) => (target.hidden = true));

// One key for each decision.

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return event.target.blur();
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (isTyping || event.defaultPrevented || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = all("[aria-keyshortcuts]").find((each) => each.ariaKeyShortcuts.toLowerCase() === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.select();
  else control.click();
});

// Sheets: a cell is chosen with a click or the arrow keys, and the bar shows its formula.

function enliven(sheet) {
  const [name, content] = sheet.querySelector(".formula-bar").children;
  const cells = sheet.querySelector(".cells");
  let chosen = cells.querySelector("[data-mark=answer]");
  const choose = (cell) => {
    if (!cell?.dataset.cell) return;
    chosen?.classList.remove("chosen");
    (chosen = cell).classList.add("chosen");
    name.textContent = cell.dataset.cell;
    content.textContent = cell.dataset.formula ?? cell.textContent;
    cell.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  if (chosen) cells.scrollLeft = chosen.offsetLeft + chosen.offsetWidth + 40 - cells.clientWidth;
  cells.addEventListener("click", ({ target }) => {
    choose(target);
    const row = document.getElementById(target.dataset.mark?.split(" ").pop());
    row?.closest("details")?.setAttribute("open", "");
    row?.querySelector(".number input").select();
  });
  cells.addEventListener("keydown", (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    if (!chosen) return choose(cells.querySelector("[data-cell]"));
    choose(cells.firstElementChild.rows[chosen.parentNode.rowIndex + step[0]]?.cells[chosen.cellIndex + step[1]]);
  });
}
all(".sheet").forEach(enliven);

// The key's sheets change in place, so that its form keeps what was typed. The item that is being
// edited lights up on its sheet.

for (const holder of all("#key-sheets")) {
  let shown = null;
  const show = async (address) => {
    shown = address;
    const text = await (await fetch(address)).text();
    const workbook = new DOMParser().parseFromString(text, "text/html").querySelector(".workbook");
    if (!workbook || shown !== address) return;
    holder.replaceChildren(workbook);
    enliven(workbook.querySelector(".sheet"));
  };
  holder.addEventListener("click", async (event) => {
    if (!event.target.href) return;
    event.preventDefault();
    await show(event.target.href);
    holder.querySelector("[aria-current]").focus();
  });
  const cellsOf = (row) => (row ? all(`[data-mark~="${row.id}"]`) : []);
  document.addEventListener("focusin", async ({ target }) => {
    const row = target.closest("tr[data-sheet]");
    if (row && !cellsOf(row).length && shown !== row.dataset.sheet) await show(row.dataset.sheet);
    const cells = cellsOf(document.activeElement.closest("tr[data-sheet]")); // it may have moved on
    for (const cell of all(".lit")) cell.classList.remove("lit");
    for (const cell of cells) cell.classList.add("lit");
    const box = cells[0]?.closest(".cells");
    box?.scrollTo(cells[0].offsetLeft + 240 - box.clientWidth, cells[0].offsetTop - box.clientHeight / 2);
  });
}

for (const form of all("form[data-unsaved]")) {
  form.addEventListener("input", () => form.classList.add("changed"));
  addEventListener("beforeunload", (event) => form.matches(".changed") && !isSending && event.preventDefault());
}

// Marking runs in the background, and the page follows it.

for (const box of all("[data-progress]")) {
  const follow = async () => {
    try {
      const { done, total, text } = await (await fetch(box.dataset.progress)).json();
      if (!text) return location.reload();
      if (total) Object.assign(box.querySelector("progress"), { max: total, value: done });
      box.querySelector("output").textContent = text;
      setTimeout(follow, 300);
    } catch {
      showError(settings.offline);
    }
  };
  follow();
}

for (const frame of all("iframe.preview")) {
  const fit = () => {
    const { body, documentElement } = frame.contentDocument;
    if (!body) return;
    body.style.cssText = "margin-top: .5rem; padding: 0; font-size: 14px"; // the card has its own margins
    frame.style.height = `${documentElement.offsetHeight + 4}px`;
  };
  frame.addEventListener("load", fit);
  addEventListener("resize", fit);
  fit();
}

for (const tool of all("select#tool")) {
  const showOwnFields = () => {
    for (const field of all("[data-tools]")) field.hidden = !field.dataset.tools.split(" ").includes(tool.value);
  };
  tool.addEventListener("change", showOwnFields);
  showOwnFields();
}

// Where the form stands above its result, as on a tablet, the result is what was asked for.
if (matchMedia("(max-width: 60rem)").matches) document.querySelector("#result, .workbench .bad")?.scrollIntoView();
