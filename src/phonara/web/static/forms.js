// Staff's forms: what was typed outlasts an error, an ended sign-in, a reload and Back.
// It is kept for this tab alone, and only until another page shows that the form went through.

const { sentFrom, isDetour, uploadLimit } = document.body.dataset;
const here = () => location.pathname + location.search;
const forms = [...document.querySelectorAll("main form[method=post]")];
const UNKEPT = ["hidden", "password", "file", "submit"];

const fieldsOf = (form) => [...form.elements].filter((each) => each.name && (!UNKEPT.includes(each.type) || "kept" in each.dataset));
const isTick = (field) => ["checkbox", "radio"].includes(field.type);

/** Forms with one address differ in their hidden fields. */
function identify(form) {
  const action = form.getAttribute("action");
  const hidden = [...form.querySelectorAll("[type=hidden]:not([name^=form_])")];
  const hasTwin = forms.some((other) => other !== form && other.getAttribute("action") === action);
  return JSON.stringify([action, hasTwin && hidden.map((each) => each.value)]);
}

function save(draft) {
  try {
    if (draft) sessionStorage.setItem("draft", JSON.stringify(draft));
    else sessionStorage.removeItem("draft");
  } catch {
    // Storage is refused or full. The form still works.
  }
}

function recall() {
  try {
    return JSON.parse(sessionStorage.getItem("draft"));
  } catch {
    return null;
  }
}

function tell(form, words, kind) {
  form.querySelector("[data-told]")?.remove();
  const note = Object.assign(document.createElement("p"), { className: kind, textContent: words, tabIndex: -1 });
  note.dataset.told = "";
  form.prepend(note);
  note.focus();
}

function restore({ form: identity, answers }) {
  const form = forms.find((each) => identify(each) === identity);
  let isChanged = false;
  for (const field of form ? fieldsOf(form) : []) {
    const at = answers.findIndex(([name, value]) => name === field.name && (!isTick(field) || value === field.value));
    if (at < 0) continue;
    const [[, value, checked]] = answers.splice(at, 1);
    if (field.value === value && field.checked === checked) continue;
    Object.assign(field, isTick(field) ? { checked } : { value });
    field.closest("details")?.setAttribute("open", "");
    isChanged = true;
  }
  if (isChanged) tell(form, `Your answers are back as you typed them. ${form.querySelector("[type=file]") ? "Choose the files again" : "Check them"}, and send the form.`, "note");
}

// A form with no action goes to the page's address, which changes below.
for (const form of forms) if (!form.getAttribute("action")) form.setAttribute("action", here());

const draft = recall();
// A browser can show the answer to a post again only by sending it again. So the form's own page takes its place in the history.
if (sentFrom) history.replaceState(null, "", sentFrom);
if (isDetour) save(draft && { ...draft, isUnfinished: true });
else if (draft?.page === here() && !sentFrom && (draft.isUnfinished || performance.getEntriesByType("navigation")[0]?.type === "back_forward")) restore(draft);
else save(null);

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!uploadLimit || form.method !== "post") return;
  const bytes = [...form.querySelectorAll("[type=file]")].flatMap((each) => [...each.files]).reduce((sum, file) => sum + file.size + 1000, 0);
  if (bytes > uploadLimit * 2 ** 20) {
    event.preventDefault();
    return tell(form, `That is ${Math.ceil(bytes / 2 ** 20)} MB, and the limit is ${uploadLimit} MB at a time. Nothing was sent. Choose fewer or smaller files.`, "error");
  }
  const answers = fieldsOf(form).map((each) => [each.name, each.value, each.checked]);
  save(answers.length ? { page: here(), form: identify(form), answers } : null);
});

// The second click of two may land on the next page, on a button that confirms.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button, a")) event.preventDefault();
});

// A page that the browser kept is out of date, and its forms have been used.
addEventListener("pageshow", (event) => event.persisted && location.reload());
