// A patient's link has its secret in the fragment, which no request carries. This fetches their pages with it.

const secret = location.hash.slice(1);
const main = document.querySelector("main");
const [opening, incomplete, unreachable] = ["opening", "incomplete", "unreachable"].map((id) => document.getElementById(id));
const heading = main.querySelector("h1");
let isBusy = false;

async function show(address, fields) {
  if (isBusy) return;
  isBusy = true;
  fields.set("secret", secret);
  try {
    const response = await fetch(address, { method: "POST", body: fields });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const scripts = [...page.querySelectorAll("main script")].map((each) => each.getAttribute("src"));
    main.replaceChildren(...page.getElementById("main").childNodes); // a proxy's error page has none
    for (const each of main.querySelectorAll("noscript")) each.remove();
    for (const each of main.querySelectorAll("a")) each.hash = secret;
    document.title = page.title;
    main.hidden = true; // a button does nothing until its script has come
    await Promise.all(scripts.map((each) => import(each)));
  } catch {
    main.replaceChildren(heading, unreachable);
    unreachable.hidden = false;
  }
  main.hidden = isBusy = false;
}

// Another patient's link, opened in this tab, changes only the fragment.
addEventListener("hashchange", () => location.reload());
unreachable.querySelector("button").addEventListener("click", () => location.reload());

// The pressed button is the answer, and older Safari does not say which it was on submit.
main.addEventListener("click", async (event) => {
  const button = event.target.closest("form button");
  if (!button) return;
  event.preventDefault();
  const fields = new URLSearchParams(new FormData(button.form));
  fields.set(button.name, button.value);
  history.replaceState(null, "", location.pathname + location.hash);
  await show(button.form.getAttribute("action"), fields);
  scrollTo(0, 0);
  Object.assign(main.querySelector("h1"), { tabIndex: -1 }).focus();
});

if (/^[0-9a-f]{48}$/.test(secret)) show(`/r/page${location.search}`, new URLSearchParams());
else [opening.hidden, incomplete.hidden] = [true, false];
