// The Verify page: a picture against a second one, or against a subject.
import {call} from './api.js';
import {el, fill, find, message, newestOnly} from './dom.js';
import {subjectFace} from './faces.js';
import {PictureField} from './picture.js';
import {may, session, usualModality} from './session.js';
import {refusal, score, scoreBar, verdict} from './verdict.js';

function suggestNames(input, list) {
  const nextSignal = newestOnly();
  input.oninput = async () => {
    const query = {gallery: session.gallery, contains: input.value, limit: 8};
    const page = await call('GET', 'subjects', query, nextSignal()).catch(() => null);
    if (page) fill(list, page.subjects.map(({subject}) => el('option', {value: subject})));
  };
}

function summary(reply) {
  const hasScore = 'score' in reply;
  const banner = verdict(reply, 'Match', hasScore && `The faces score ${score(reply.score)}.`);
  if (hasScore) banner.append(scoreBar(reply.score, reply.threshold));
  return banner;
}

export function verifyPage(page) {
  const form = find('form', page), outcome = find('.outcome', page);
  const portrait = find('.portrait', page), {against, subject} = form.elements;
  const probe = new PictureField(find('.probe', page), 'image', session.key.modality, verify);
  const reference =
    new PictureField(find('.reference', page), 'reference', usualModality(), verify);
  const nextSignal = newestOnly();
  let revision;

  function whatIsMissing(bySubject) {
    if (!probe.file) return 'Add the picture to check.';
    if (!probe.modality) return 'Choose what kind of picture the first one is.';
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
    const other =
      bySubject ? {subject: subject.value, gallery: session.gallery} : reference.fields();
    try {
      const reply = await call('POST', 'verify', {...probe.fields(), ...other}, signal);
      probe.showFace(reply.face);
      reference.showFace(reply.reference_face);
      fill(portrait, bySubject && may('search') && subjectFace(other.subject));
      fill(outcome, summary(reply));
    } catch (error) {
      if (!signal.aborted) fill(outcome, refusal('Could not compare', error, probe, reference));
    }
  }

  for (const control of [...against, subject]) control.onchange = verify;
  if (may('search')) suggestNames(subject, find('datalist', page));
  form.onsubmit = event => event.preventDefault();
  return () => revision === session.revision || verify();
}
