// The Subjects page: browsing and finding.
import {call} from './api.js';
import {count, el, failure, fill, find, message, newestOnly} from './dom.js';
import {detailList, details, subjectFace} from './faces.js';
import {session} from './session.js';
import {openSubject} from './subject.js';

const PAGE_SIZE = 28, TYPING_PAUSE_MS = 200;

const subjectTile = ({subject, metadata, template_count: templates}) =>
  el('li.tile', subjectFace(subject),
     el('button.name', {onclick: () => openSubject(subject)}, subject),
     el('span.hint', count(templates, 'template')), detailList(details(metadata)));

const nobody = contains => contains ?
  message('empty', 'No such subject', `No name in this gallery contains “${contains}”.`) :
  message('empty', 'This gallery is empty', 'Enrol some pictures, or choose another gallery.');

export function subjectsPage(page) {
  const query = find('input', page), notice = find('.notice', page);
  const tiles = find('.tiles', page), more = find('.more', page);
  const nextSignal = newestOnly();
  let typing;

  async function load(after) {
    const signal = nextSignal(), contains = query.value.trim();
    try {
      const fields = {gallery: session.gallery, contains, after, limit: PAGE_SIZE};
      const {subjects, next} = await call('GET', 'subjects', fields, signal);
      if (!after) fill(tiles);
      tiles.append(...subjects.map(subjectTile));
      fill(notice, !tiles.children.length && nobody(contains));
      more.hidden = !next;
      more.onclick = () => load(next);
    } catch (error) {
      if (signal.aborted) return;
      if (!after) fill(tiles);
      fill(notice, failure('The subjects could not be listed', error));
    }
  }

  query.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(load, TYPING_PAUSE_MS);
  };
  return () => {
    const gallery = session.galleries.find(({name}) => name === session.gallery);
    fill(find('.count', page), gallery?.subjects.toLocaleString('en'));
    load();
  };
}
