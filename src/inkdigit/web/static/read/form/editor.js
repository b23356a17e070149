// The form's editor: its list of fields, its checks, and putting it to use.

import { coalesced, post } from "../../api.js";
import { $, html, reveal, whileBusy, write } from "../../dom.js";
import { inHand } from "../hand.js";
import { whenChanged } from "../screen.js";
import { changeSettings } from "../setup.js";
import { photos, settings } from "../stack.js";
import { edit } from "../storage/history.js";
import { showBoxes } from "./boxes.js";
import { choose, chosen, draft, inCheck, revise, setEditing, shownPage, showPage } from "./draft.js";
import { described, propose } from "./files.js";
import { refuseFaultyRule, showRules } from "./rules.js";

const checks = $("#form-checks");
let typing = null;

const pictured = () => photos().filter(({ picture }) => picture);
const sheetOf = ({ title, picture }) => ({ name: title, content: () => picture });

export function showEditor() {
  const [form, used] = [draft(), settings().form];
  $("#form-desk").hidden = !form;
  $("#form-start").hidden = Boolean(form);
  $("#form-from-page").hidden = !inHand().sheet?.photo.picture;
  $("#form-from-stack").hidden = pictured().length < 2;
  $("#save-form").disabled = $("#use-form").disabled = !form;
  $("#leave-form").hidden = !used;
  $("#edit-used").hidden = !used || used.id === form?.id;
  write($("#use-form"), used && used.id !== form?.id ? "Use the changed form" : "Use this form");
  if (!form) return;
  showPages(form.previews.length, shownPage().number);
  showBoxes();
  showRules();
  showList(form.fields, String(chosen().map(({ name }) => name)));
  if (document.activeElement !== checks) checks.value = form.checks.join("\n");
  if (document.activeElement !== $("#form-name")) $("#form-name").value = form.name;
  $("#add-sum").disabled = chosen().length < 2;
  vetWhenChanged(form.id);
}

const showPages = whenChanged((count, shown) => {
  $("#form-page").hidden = count < 2;
  $("#form-page").replaceChildren(...Array.from({ length: count }, (_, index) => new Option(`Page ${index + 1}`, index + 1, false, index + 1 === shown)));
});

const showList = whenChanged((fields) => {
  const own = chosen();
  const focused = $("#field-names :focus")?.value;
  const entries = fields.map((field) => {
    const tick = Object.assign(html("input", { type: "checkbox", value: field.name }), { checked: own.includes(field) });
    tick.onchange = () => choose(tick.checked ? [...chosen(), field] : chosen().filter((each) => each !== field));
    return html("label", {}, tick, field.name);
  });
  $("#field-names").replaceChildren(...entries);
  entries[fields.findIndex(({ name }) => name === focused)]?.firstChild.focus();
  reveal(entries[fields.indexOf(own.at(-1))], $("#field-names"));
});

/** The server judges the form as the command would, at each change. */
const vet = coalesced(async () => {
  const { error = "" } = draft() ? await post("forms/faults", described(draft())).catch(({ message }) => ({ error: message })) : {};
  write($("#form-error"), error);
});
const vetWhenChanged = whenChanged(vet);

async function use() {
  try {
    refuseFaultyRule();
    if (settings().form?.id !== draft().id) await changeSettings("using the form", { form: draft() });
    setEditing(false);
  } catch ({ message }) {
    write($("#form-error"), message);
    $("#form-error").scrollIntoView({ block: "nearest" });
  }
}

checks.oninput = () => revise({ checks: checks.value.split("\n").map((line) => line.trim()).filter(Boolean) }, (typing ??= Symbol()));
checks.onblur = () => (typing = null);
$("#add-sum").onclick = () => {
  const terms = chosen().map(({ name, rows }) => (rows > 1 && chosen().some((each) => each.rows !== rows) ? `sum(${inCheck(name)})` : inCheck(name)));
  revise({ checks: [...draft().checks, `${terms.slice(0, -1).join(" + ")} == ${terms.at(-1)}`] });
};
$("#form-page").onchange = ({ target }) => showPage(Number(target.value));
$("#form-name").onchange = ({ target }) => revise({ name: target.value.trim() || "form" });
$("#form-from-page").onclick = () => propose([sheetOf(inHand().sheet.photo)]);
$("#form-from-stack").onclick = () => propose(pictured().map(sheetOf));
$("#open-form").onclick = $("#start-form").onclick = () => setEditing(true);
$("#edit-used").onclick = () => edit("going back to the form in use", [["draft", settings().form]]);
$("#close-form").onclick = () => setEditing(false);
$("#use-form").onclick = () => whileBusy($("#use-form"), use);
$("#leave-form").onclick = async () => {
  await changeSettings("leaving the form", { form: undefined });
  setEditing(false);
};
