// The Search page. It searches whenever the picture, its eye points or an option changes.
import {call} from './api.js';
import {count, el, fill, find, message, newestOnly} from './dom.js';
import {metadataList, probeFace, templateFace} from './faces.js';
import {PictureField} from './picture.js';
import {may, session} from './session.js';
import {openSubject} from './subject.js';
import {chanceNote, refusal, score, scoreBar, verdict} from './verdict.js';

function candidateTile(candidate, rank, {match, threshold, false_match_rate: rate}) {
  const isMatch = candidate.subject === match;
  const passes = threshold !== null && candidate.false_match_chance <= rate;
  const standing = isMatch ? 'Match' : passes ? 'also passes' : 'too low';
  const name =
    el('button.name', {onclick: () => openSubject(candidate.subject)}, candidate.subject);
  return el(
    isMatch ? 'li.tile.match' : 'li.tile', templateFace(candidate.template),
    el('span.rank', rank + 1), name,
    el('div.score', el('b', score(candidate.score)), threshold !== null && el('span', standing)),
    scoreBar(candidate.score, threshold), el('span.hint', chanceNote(candidate)),
    metadataList(candidate.metadata));
}

const probeTile = picture => el('li.tile.probe', probeFace(picture),
                                el('span.name', 'Your picture'), el('span.hint', picture.modality));

function summary(reply) {
  if (reply.searched === 0) {
    return message('negative.verdict', 'No match',
                   'There was nobody to compare with: the gallery is empty, or the filter ' +
                     'leaves no one.');
  }
  const advice = reply.match ? 'This is a lead for a person to review.' :
                               'The faces below are only the nearest.';
  const detail = reply.candidates &&
    `The best of ${count(reply.searched, 'template')} scores ${
      score(reply.candidates[0].score)}. ` +
      advice;
  return verdict(reply, `Match: ${reply.match}`, detail);
}

function prompt(picture) {
  if (picture.file) {
    return message('empty', 'What kind of picture is it?',
                   'Choose under the picture. Each kind has its own threshold.');
  }
  const isEmpty =
    session.galleries.some(({name, templates}) => name === session.gallery && !templates);
  return isEmpty ?
    message('empty', 'This gallery is empty', 'Enrol some pictures, or choose another gallery.') :
    message('empty', 'Start with a picture', 'The people most like it will appear here.');
}

export function searchPage(page) {
  const form = find('form', page), outcome = find('.outcome', page), tiles = find('.tiles', page);
  const picture = new PictureField(find('.picture', page), 'image', session.key.modality, search);
  const nextSignal = newestOnly();
  let revision;

  function options() {
    const names = may('search') ? ['top_k', 'false_match_rate', 'filter'] : [];
    return Object.fromEntries(names.map(name => [name, form.elements[name].value.trim()]));
  }

  async function search() {
    const signal = nextSignal();
    revision = session.revision;
    fill(tiles);
    if (!picture.file || !picture.modality) return fill(outcome, prompt(picture));
    fill(outcome, message('busy', 'Searching…'));
    try {
      const fields = {...picture.fields(), ...options(), gallery: session.gallery};
      const reply = await call('POST', 'identify', fields, signal);
      picture.showFace(reply.face);
      fill(outcome, summary(reply));
      if (!reply.candidates?.length) return;
      fill(tiles, probeTile(picture),
           reply.candidates.map((candidate, rank) => candidateTile(candidate, rank, reply)));
    } catch (error) {
      if (!signal.aborted) fill(outcome, refusal('The search failed', error, picture));
    }
  }

  find('details', form).onchange = search;
  form.onsubmit = event => event.preventDefault();
  return () => revision === session.revision || search();
}
