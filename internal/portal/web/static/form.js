// A form works without this script, which keeps a draft as one types, sends it again
// after a dropped link, and searches reference lists in place.
"use strict";

(() => {
  const headers = { "X-Requested-With": "portal" };
  const one = (selector, within = document) => within.querySelector(selector);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const patiently = () => AbortSignal.timeout(30000);

  // What the server has not got yet waits in the browser, under its author's name, its page's and its address.
  const prefix = "pgpour " + one("[data-author]").dataset.author + " ";
  const shelf = {
    attempt(use) {
      try {
        return use(localStorage);
      } catch {
        // Storage is off or full, which leaves the page itself.
      }
    },
    put: (key, body) => shelf.attempt((s) => (s.setItem(prefix + key, body), true)),
    get: (key) => shelf.attempt((s) => s.getItem(prefix + key)),
    drop: (key, body) => shelf.attempt((s) => s.getItem(prefix + key) === body && s.removeItem(prefix + key)),
    keys: () => shelf.attempt((s) => Object.keys(s).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length))) ?? [],
  };

  function post(url, body, deed, options) {
    const fields = new URLSearchParams(body);
    fields.set("pgpour_do", deed);
    return fetch(url, { method: "POST", headers, body: fields, signal: patiently(), ...options });
  }

  // recover hands in what earlier pages could not, and goes to it if it is of this page's row.
  async function recover(page) {
    const subject = (url) => {
      const { pathname, searchParams } = new URL(url, location);
      return [pathname.replace(/\/form$/, ""), searchParams.get("row"), searchParams.get("period")].join();
    };
    let next;
    for (const key of shelf.keys()) {
      const url = key.split(" ")[1], body = shelf.get(key);
      if (body === null) continue;
      if (!page.shows(url, body)) {
        const response = await post(url, body, "keep").catch(() => null);
        if (!response?.ok) continue;
        if (subject(url) === subject(location.href)) next = url;
      }
      shelf.drop(key, body);
    }
    if (next && page.isUntouched()) location.replace(next);
  }

  function keepDrafts(form) {
    // A field may have any name, also that of a form's property.
    const url = Element.prototype.getAttribute.call(form, "action");
    const key = one("[name=pgpour_page]").value + " " + url;
    const [status, trouble] = [one("#kept"), one("#trouble")];
    const words = trouble.dataset;
    const typed = () => String(new URLSearchParams(new FormData(form)));
    const first = typed();
    let kept = first, shelved = false, timer, keeping, sending = false;

    const say = (state) => status && Object.assign(status, { textContent: words[state], className: state });
    const later = (pause) => {
      clearTimeout(timer);
      timer = setTimeout(() => (keeping = Promise.resolve(keeping).then(keep)), pause);
    };
    async function keep() {
      const body = typed();
      if (body === kept) return shelf.drop(key, body);
      if (sending) return;
      const response = await post(url, body, "keep").catch(() => null);
      const answer = await response?.json().catch(() => null);
      if (!answer?.location) {
        say(!shelved ? "unkept" : response?.status === 401 ? "out" : answer ? "refused" : "offline");
        return later(5000);
      }
      kept = body;
      shelf.drop(key, body);
      if (answer.location !== url) history.replaceState(null, "", answer.location); // as when it has become a draft of its own
      one("#discard").hidden = false;
      if (typed() === kept) say("kept");
    }

    async function send(event) {
      if (sending === "plainly") return;
      event.preventDefault();
      if (sending) return;
      const button = event.submitter, body = typed();
      sending = true;
      shelved = shelf.put(key, body);
      trouble.hidden = true;
      one("main").ariaBusy = "true";
      await keeping;
      const response = await post(url, body, button?.value ?? "save").catch(() => null);
      const answer = await response?.json().catch(() => null);
      if (answer?.location) {
        kept = body;
        shelf.drop(key, body);
        const next = new URL(answer.location, location);
        if (next.search === location.search && next.pathname === location.pathname) return location.reload();
        return location.replace(next);
      }
      one("main").ariaBusy = null;
      if (response?.status === 401) { // the server then asks for the password, and holds on to the values
        sending = "plainly";
        return HTMLFormElement.prototype.requestSubmit.call(form, button);
      }
      sending = false;
      trouble.textContent = answer?.error?.message ?? words.lost;
      trouble.hidden = false;
      trouble.focus();
      later(5000);
    }

    document.addEventListener("input", () => {
      shelved = shelf.put(key, typed());
      if (status?.className === "kept") say("keeping");
      later(1200);
    });
    document.addEventListener("submit", (event) => event.target === form && send(event));
    document.addEventListener("visibilitychange", () => {
      const body = typed();
      if (!document.hidden || sending || body === kept) return;
      post(url, body, "keep", { keepalive: true }).then((response) => response.ok && shelf.drop(key, body), () => {});
    });
    addEventListener("online", () => later(0));
    addEventListener("pageshow", (event) => event.persisted && location.reload());
    addEventListener("beforeunload", (event) => !shelved && !sending && typed() !== kept && event.preventDefault());
    const values = (body) => JSON.stringify([...new URLSearchParams(body)].filter(([name]) => !name.startsWith("pgpour_")));
    return {
      isUntouched: () => typed() === first,
      shows: (address, body) => address === url && status?.className === "kept" && values(body) === values(first),
    };
  }

  function countFilled(meter) {
    const texts = JSON.parse(meter.dataset.texts);
    const isFilled = (field) => all("[required]", field).some((c) => (c.type === "radio" ? c.checked : c.value.trim()));
    const count = () => {
      const filled = all(".field").filter(isFilled).length;
      one("progress", meter).value = filled;
      one("span", meter).textContent = texts[filled];
    };
    document.addEventListener("input", count);
    addEventListener("pageshow", count);
  }

  // A mistake's message is about the value that was sent, and fades once that is changed.
  function fadeMistake(field) {
    field.addEventListener("input", () => field.classList.add("mended"));
  }

  function fill(input, value) {
    input.value = value;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function offerCalendar(button) {
    const field = button.closest(".field"), input = one("input", field);
    const calendar = Object.assign(document.createElement("input"), { type: "date", tabIndex: -1, className: "calendar", ariaHidden: "true" });
    if (!calendar.showPicker) return;
    button.after(Object.assign(document.createElement("label"), { className: "calendar", ariaHidden: "true" }));
    button.nextSibling.append(calendar);
    button.hidden = false;
    button.onclick = () => calendar.showPicker();
    calendar.onchange = () => {
      const [year, month, day] = calendar.value.split("-");
      fill(input, calendar.value && button.dataset.layout.replace(/2025|12|31/g, (part) => ({ 2025: year, 12: month, 31: day })[part]));
      input.focus();
    };
  }

  function searchInPlace(input) {
    const field = input.closest(".field"), [list, name] = [one("[role=listbox]", field), one(".named", field)];
    let entries = [], at = -1, timer, asking, picking = false;
    one("button", field).hidden = true;
    for (const [key, value] of Object.entries({ role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id })) input.setAttribute(key, value);

    const point = (index) => {
      at = index;
      all("[role=option]", list).forEach((option, i) => (option.ariaSelected = String(i === at)));
      input.setAttribute("aria-activedescendant", at < 0 ? "" : list.children[at].id);
      list.children[at]?.scrollIntoView({ block: "nearest" });
    };
    const open = (isOpen) => {
      list.hidden = !isOpen;
      input.ariaExpanded = String(isOpen);
      point(-1);
    };
    const close = () => {
      clearTimeout(timer);
      asking?.abort();
      open(false);
    };
    const pick = (entry) => {
      picking = true;
      fill(input, entry.code);
      picking = false;
      name.textContent = entry.name ?? "";
      close();
    };
    const optionOf = (entry, i) => {
      const option = Object.assign(document.createElement("li"), { id: list.id + "-" + i, role: "option", onclick: () => pick(entry) });
      option.append(Object.assign(document.createElement("code"), { textContent: entry.code }), " ", entry.name ?? "");
      return option;
    };
    async function search() {
      asking?.abort();
      asking = new AbortController();
      const text = input.value.trim();
      const response = await fetch(input.dataset.codes + "?q=" + encodeURIComponent(text), { headers, signal: asking.signal }).catch(() => null);
      const found = response?.ok && (await response.json().catch(() => null));
      if (!found) return; // the code can still be typed
      entries = found;
      name.textContent = entries.find((entry) => entry.code === text)?.name ?? (entries.length ? "" : list.dataset.none);
      list.replaceChildren(...entries.map(optionOf));
      open(entries.some((entry) => entry.code !== text) && document.activeElement === input);
    }

    open(false);
    list.addEventListener("mousedown", (event) => event.preventDefault()); // which would take the focus
    input.addEventListener("blur", () => open(false));
    input.addEventListener("click", search);
    input.addEventListener("input", () => {
      if (picking) return;
      all(".matches", field).forEach((stale) => stale.remove());
      name.textContent = "";
      point(-1);
      clearTimeout(timer);
      timer = setTimeout(search, 200);
    });
    input.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step && list.hidden) search();
      else if (step) point((Math.max(at, step > 0 ? -1 : 0) + step + entries.length) % entries.length);
      else if (event.key === "Enter" && !list.hidden) at < 0 && entries.length > 1 ? point(0) : pick(entries[Math.max(at, 0)]);
      else if (event.key === "Escape") close();
      else return;
      event.preventDefault();
    });
    all("[type=radio]", field).forEach((match) => match.addEventListener("change", () => pick({ code: match.value })));
  }

  all("#filled").forEach(countFilled);
  all(".field.wrong").forEach(fadeMistake);
  all("[data-layout]").forEach(offerCalendar);
  all("[data-codes]").forEach(searchInPlace);
  all(".mistakes a").forEach((link) => link.addEventListener("click", (event) => {
    event.preventDefault();
    one(link.hash).focus();
  }));
  const form = one("#entry");
  recover(form ? keepDrafts(form) : { isUntouched: () => true, shows: () => false });
})();
