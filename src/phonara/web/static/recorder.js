// The recording page: one button, which starts, sends again, or starts anew.

import { record } from "./microphone.js";
import { forget, keep, recall } from "./unsent.js";

const QUIET_S = 3, VOWEL_S = 6, PATIENCE_MS = 90_000;
const SETTLING_MS = 1200; // a trembling hand presses twice
const GONE_FOR_GOOD = [400, 404, 413];

const part = (id) => document.getElementById(id);
const { uploadTo, formToken } = part("recorder").dataset;
// Only a patient's link has a fragment, which is its secret. With it, each link has its own unsent take.
const fragment = uploadTo === "/r/recordings" ? location.hash : "";
const slot = uploadTo + fragment;
let unsent, isBusy = false;

function say(headline, advice, mood = "") {
  if (part("headline").textContent !== headline) part("headline").textContent = headline;
  if (part("advice").textContent !== advice) part("advice").textContent = advice;
  part("status").className = mood;
}

function offer(words, isReady) {
  part("go").textContent = words;
  part("go").setAttribute("aria-disabled", String(!isReady)); // not `disabled`, which drops the focus
}

function showSound(seconds, decibels) {
  const isQuiet = seconds < QUIET_S;
  if (isQuiet) say("Get ready", "Stay quiet, and take a breath.");
  else say("Say “aaah”", "Keep it steady until the count ends.");
  part("count").textContent = Math.ceil(QUIET_S + (isQuiet ? 0 : VOWEL_S) - seconds);
  part("level").value = decibels;
  part("live").hidden = false;
}

async function take(medication) {
  part("medication").hidden = true;
  offer("Recording…", false);
  say("One moment", "If you are asked, allow the microphone.");
  try {
    unsent = { ...(await record(QUIET_S + VOWEL_S, showSound)), medication, madeAt: Date.now() };
    await keep(slot, unsent);
  } catch (error) {
    const advice = !isSecureContext ? "This address must start with https. Ask the study's staff."
      : error.name === "NotAllowedError" ? "Allow the microphone in your browser's settings, then try again."
      : "Close other apps that use it, keep this page open, and try again.";
    say("The microphone did not work", advice, "trouble");
    offer("Try again", true);
  }
  part("live").hidden = true;
}

async function send() {
  part("medication").hidden = true;
  offer("Sending…", false);
  say("Thank you", "Checking your recording.");
  const headers = {
    Accept: "application/json",
    "Content-Type": "audio/wav",
    "X-Medication": unsent.medication,
    "X-Device": unsent.device,
    "X-Time-Zone": Intl.DateTimeFormat().resolvedOptions().timeZone,
    "X-Age-S": Math.max(0, Math.round((Date.now() - unsent.madeAt) / 1000)),
    "X-Form-Token": formToken,
  };
  let status, answer = {};
  try {
    const body = await new Blob([fragment && `${fragment.slice(1)}\n`, unsent.sound]).arrayBuffer();
    const response = await fetch(uploadTo, { method: "POST", headers, body, signal: AbortSignal.timeout(PATIENCE_MS) });
    answer = await response.json();
    status = response.status;
  } catch {
    // No answer, or not ours: it is sent again, and the server knows it if it did arrive.
  }
  if (status !== 200 && !GONE_FOR_GOOD.includes(status)) {
    say("Not sent yet", `Your recording is kept. ${answer.problem ?? "Check your connection, then send it again."}`, "trouble");
    return offer("Send again", true);
  }
  unsent = undefined;
  await forget(slot);
  if (answer.good) {
    say("Good", "Your recording is saved. You can close this page.", "good");
    // The next may be hours later, on a page that was left open.
    for (const choice of part("medication").elements) choice.checked = false;
  } else {
    say("Please try again", answer.advice ?? answer.problem, "trouble");
  }
  offer(answer.good ? "Record another" : "Record again", true);
}

async function press() {
  const chosen = part("medication").querySelector(":checked");
  if (!unsent && !chosen) {
    part("medication").hidden = false;
    say("", "First answer the question above. Then press Start.", "trouble");
    offer("Start", true);
    return part("medication").elements[0].focus();
  }
  if (!unsent) await take(chosen.value);
  if (unsent) await send();
  await new Promise((resolve) => setTimeout(resolve, SETTLING_MS));
}

part("go").addEventListener("click", async () => {
  if (isBusy) return;
  isBusy = true;
  await press().finally(() => { isBusy = false; });
});

unsent = await recall(slot);
if (unsent) {
  part("medication").hidden = true;
  say("Not sent yet", "Your last recording is kept. Send it now.", "trouble");
  offer("Send again", true);
}
