// The dialog that sets one lead beside the sketch, and over it with their eyes aligned.
import {el, fill, find, percent, plainKey, tick} from './dom.js';
import {alignedFace, detailList} from './faces.js';
import {isSketch} from './modality.js';
import {faceOf, LIMITS, markOf, review, setMark, toggleDecision} from './review.js';
import {openSubject} from './subject.js';
import {chanceNote, score} from './verdict.js';

const dialog = find('#compare'), form = find('form', dialog), overlay = find('.overlay', dialog);
const {previous, next, close, blend, note, kept, rejected, record} = form.elements;
const [under, over] = [el('div'), el('div.over')];
let leads, index, probes, probe;

function showProbe(number) {
  probe = number % probes.length || 0;
  fill(find('.probe', dialog), alignedFace(probes[probe]));
  fill(under, alignedFace(probes[probe]));
  const choice = find('.choice', dialog).elements[probe];
  if (choice) choice.checked = true;
}

function showDecision() {
  const {decision} = markOf(leads[index]);
  kept.ariaPressed = String(decision === 'kept');
  rejected.ariaPressed = String(decision === 'rejected');
  dialog.dataset.decision = decision ?? '';
}

function showLead(number) {
  const lead = leads[number];
  if (!lead) return;
  index = number;
  const face = faceOf(lead), isEarlier = lead.search !== review.search;
  fill(find('h2', dialog), el('bdi', lead.subject), ' ',
       el('span.count', `rank ${lead.rank}`, isEarlier && ' in an earlier search'));
  fill(find('.lead', dialog), alignedFace(face));
  fill(over, alignedFace(face));
  fill(find('.chance', dialog), chanceNote(lead.chance));
  fill(find('.details', dialog),
       detailList([['Score', score(lead.score)], ['Gallery', lead.gallery], ...lead.details], 12));
  note.value = markOf(lead).note;
  previous.ariaDisabled = String(index === 0);
  next.ariaDisabled = String(index === leads.length - 1);
  showDecision();
}

function setBlend(value) {
  blend.value = value;
  over.style.opacity = percent(value / 100);
}

function decide(decision) {
  toggleDecision(leads[index], decision);
  showDecision();
}

/** Opens at one of `shown`, and gives the index at which it was closed. */
export function openComparison(shown, first, probeFaces, toNote) {
  [leads, probes] = [shown, probeFaces];
  const word = isSketch((review.search ?? leads[first].search).modality) ? 'Sketch' : 'Picture';
  const choice = (_, number) =>
    tick('radio', `${word} ${number + 1}`, {name: 'shown', onchange: () => showProbe(number)});
  fill(find('.choice', dialog), probes.length > 1 && probes.map(choice));
  fill(find('.probe-name', dialog), word);
  showProbe(0);
  showLead(first);
  dialog.showModal();
  (toNote ? note : form).focus();
  return new Promise(resolve => dialog.onclose = () => resolve(index));
}

const SHORTCUTS = {
  arrowleft: () => showLead(index - 1),
  arrowright: () => showLead(index + 1),
  k: () => decide('kept'),
  r: () => decide('rejected'),
  n: () => note.focus(),
  o: () => setBlend({0: 100, 100: 50}[blend.value] ?? 0),
  s: () => showProbe(probe + 1),
};

dialog.onkeydown = event => {
  const key = plainKey(event);
  if (key?.startsWith('arrow') && event.target.matches('input')) return;
  const action = event.target === note ? key === 'escape' && (() => form.focus()) : SHORTCUTS[key];
  if (!action) return;
  event.preventDefault();
  action();
};
fill(overlay, under, over);
setBlend(50);
note.maxLength = LIMITS.note;
note.oninput = () => setMark(leads[index], {note: note.value});
blend.oninput = () => setBlend(blend.value);
previous.onclick = SHORTCUTS.arrowleft;
next.onclick = SHORTCUTS.arrowright;
kept.onclick = SHORTCUTS.k;
rejected.onclick = SHORTCUTS.r;
record.onclick = () => openSubject(leads[index].subject, leads[index].gallery);
close.onclick = () => dialog.close();
form.onsubmit = event => event.preventDefault();
