// Pasting and mending work without this script, which keeps what was typed in the page when the link drops.
"use strict";

function sendSafely(form) {
  const mistake = form.querySelector("[role=alert]");
  const warn = (event) => event.preventDefault();
  let sending = false;
  const settle = (message) => {
    mistake.textContent = message;
    mistake.hidden = !message;
    sending = false;
  };
  form.addEventListener("input", () => addEventListener("beforeunload", warn));
  addEventListener("pagehide", () => settle(""));
  form.addEventListener("submit", async (event) => {
    if (form.dataset.plain) return;
    event.preventDefault();
    const values = new FormData(form, event.submitter);
    if (new Blob([values.get("pasted")]).size > Number(form.dataset.most)) return settle(form.dataset.tooLarge);
    const turn = (sending = {}); // a second click sends the same again, and only its answer counts
    const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(values) }).catch(() => null);
    if (sending !== turn) return;
    if (!response || [502, 504].includes(response.status)) return settle(form.dataset.lost);
    removeEventListener("beforeunload", warn);
    if (response.redirected) return location.assign(response.url);
    form.dataset.plain = "yes"; // the answer is a page, and sending the form twice does no harm
    form.requestSubmit(event.submitter);
    delete form.dataset.plain;
  });
}

document.querySelectorAll("[data-typed]").forEach(sendSafely);
document.querySelectorAll(".cell").forEach((cell) => {
  const typed = cell.querySelector("[name^=typed]");
  cell.addEventListener("input", ({ target }) => {
    if (target.type === "radio") typed.value = target.value;
    else cell.querySelectorAll("[type=radio]").forEach((radio) => (radio.checked = false));
    cell.classList.toggle("edited", typed.value !== typed.defaultValue);
  });
});
