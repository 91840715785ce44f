// The Verify page: a picture against a second one, or against a subject.
import {call} from './api.js';
import {el, fill, find, message, newestOnly} from './dom.js';
import {subjectFace} from './faces.js';
import {isSketch, ModalityChoice} from './modality.js';
import {PictureField} from './picture.js';
import {may, session, usualModality} from './session.js';
import {chanceNote, refusal, score, scoreBar, verdict} from './verdict.js';

function suggestNames(input, list) {
  const nextSignal = newestOnly();
  input.oninput = async () => {
    const query = {gallery: session.gallery, contains: input.value, limit: 8};
    const page = await call('GET', 'subjects', query, nextSignal()).catch(() => null);
    if (page) fill(list, page.subjects.map(({subject}) => el('option', {value: subject})));
  };
}

function sketchOutcome(reply, detail) {
  const title = reply.match ? 'A strong likeness' : 'Inconclusive';
  const chance = chanceNote(reply.false_match_chance, 'comparison');
  return message('plain.verdict', title, detail, chance && `${chance}.`,
                 'A sketch can neither identify a person nor rule one out.');
}

function summary(reply, ofSketch) {
  const hasScore = 'score' in reply;
  const detail = hasScore && `The faces score ${score(reply.score)}.`;
  const banner = ofSketch ? sketchOutcome(reply, detail) : verdict(reply, 'Match', detail);
  if (hasScore) banner.append(scoreBar(reply.score, reply.threshold));
  return banner;
}

export function verifyPage(page) {
  const form = find('form', page), outcome = find('.outcome', page);
  const portrait = find('.portrait', page), {against, subject} = form.elements;
  const probe = new PictureField(find('.probe', page), 'image', verify);
  const reference = new PictureField(find('.reference', page), 'reference', verify);
  const modality = ModalityChoice.forProbe(probe.root, verify);
  const referenceModality = new ModalityChoice(reference.root, usualModality(), verify);
  const nextSignal = newestOnly();
  let revision;

  function whatIsMissing(bySubject) {
    if (!probe.file) return 'Add the picture to check.';
    if (bySubject) return !subject.value && 'Type the name of a subject, then press Enter.';
    return !reference.file && 'Add the picture to compare it with.';
  }

  async function verify() {
    const signal = nextSignal(), bySubject = against.value === 'subject';
    revision = session.revision;
    find('.by-subject', page).hidden = !bySubject;
    reference.root.hidden = bySubject;
    fill(portrait);
    const missing = whatIsMissing(bySubject);
    if (missing) return fill(outcome, message('empty', 'Nothing to compare yet', missing));
    fill(outcome, message('busy', 'Comparing…'));
    const other = bySubject ? {subject: subject.value, gallery: session.gallery} :
                              {...reference.fields(), reference_modality: referenceModality.value};
    try {
      const fields = {...probe.fields(), modality: modality.value, ...other};
      const reply = await call('POST', 'verify', fields, signal);
      probe.showFace(reply.face);
      reference.showFace(reply.reference_face);
      fill(portrait, bySubject && may('search') && subjectFace(other.subject));
      fill(outcome, summary(reply, [reply.modality, other.reference_modality].some(isSketch)));
    } catch (error) {
      if (!signal.aborted) fill(outcome, refusal('Could not compare', error, probe, reference));
    }
  }

  for (const control of [...against, subject]) control.onchange = verify;
  if (may('search')) suggestNames(subject, find('datalist', page));
  form.onsubmit = event => event.preventDefault();
  return () => revision === session.revision || verify();
}
