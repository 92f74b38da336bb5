// Every page works without this script, which adds live progress and local times.
"use strict";

const ours = { "X-Requested-With": "portal" };

function sendWithProgress(form) {
  const [input, button, mistake, sending] = ["input", "button", "[role=alert]", ".sending"].map((s) => form.querySelector(s));
  const percent = new Intl.NumberFormat(document.documentElement.lang, { style: "percent" });
  const warn = (event) => event.preventDefault();
  const settle = (message) => {
    removeEventListener("beforeunload", warn);
    mistake.textContent = message;
    mistake.hidden = !message;
    sending.hidden = true;
    button.disabled = false;
  };
  const show = (share) => {
    sending.querySelector("progress").value = 100 * share;
    sending.querySelector("span").textContent = percent.format(share);
  };

  // The browser's own control speaks the browser's language, not the page's.
  const [title, browse] = [form.querySelector(".drop strong"), form.querySelector(".drop .button")];
  const invitation = title.textContent;
  const name = () => (title.textContent = input.files[0]?.name ?? invitation);
  input.className = "behind";
  browse.hidden = false;
  input.addEventListener("change", name);
  addEventListener("pageshow", name);
  addEventListener("pagehide", () => settle("")); // the button stays off until the next page has come

  form.addEventListener("dragover", warn);
  form.addEventListener("drop", (event) => {
    event.preventDefault();
    if (event.dataTransfer.files.length === 1) input.files = event.dataTransfer.files;
    name();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (input.files[0].size > Number(form.dataset.most)) return settle(form.dataset.tooLarge);
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader(...Object.entries(ours)[0]);
    request.responseType = "json";
    request.upload.onprogress = (sent) => show(sent.loaded / sent.total);
    request.onerror = () => settle(form.dataset.lost);
    request.onload = () => {
      const next = request.status === 202 ? "/uploads/" + request.response.id : request.getResponseHeader("Location");
      if (!next) return settle(request.response?.error?.message ?? form.dataset.lost);
      removeEventListener("beforeunload", warn);
      location.assign(next);
    };
    show(0);
    mistake.hidden = true;
    sending.hidden = false;
    button.disabled = true;
    addEventListener("beforeunload", warn);
    request.send(new FormData(form));
  });
}

async function follow(box) {
  for (let pause = 150, shown = ""; ; pause = Math.min(pause * 1.5, 1500)) {
    await new Promise((resume) => setTimeout(resume, pause));
    try {
      const response = await fetch(box.dataset.from, { headers: ours });
      if ([204, 401, 404].includes(response.status)) return location.reload();
      const part = await response.text();
      if (response.ok && part !== shown) box.innerHTML = shown = part;
    } catch {
      // The link is down for now, and the work goes on without it.
    }
  }
}

document.querySelectorAll("#send").forEach(sendWithProgress);
document.querySelectorAll("#progress").forEach(follow);
document.querySelectorAll("#print").forEach((button) => {
  button.hidden = false;
  button.onclick = () => print();
  if (location.hash === "#print") addEventListener("load", button.onclick); // from a page that had only the first rows
});
document.querySelectorAll("time").forEach((time) => {
  time.title = time.textContent;
  time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.dataset.locale, { dateStyle: "medium", timeStyle: "short" });
});
