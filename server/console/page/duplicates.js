// The Duplicates page: pairs of subjects who may be one person, to merge or to pass over.
import {call, callPatiently, path, pause} from './api.js';
import {button, confirmed, count, el, failure, fill, find, message, newestOnly, whole} from './dom.js';
import {detailList, details, storedFace, tileFace} from './faces.js';
import {loadGalleries, may, session} from './session.js';
import {openSubject} from './subject.js';
import {chanceNote, score} from './verdict.js';

const PAGE_SIZE = 24, POLL_MILLISECONDS = 1000;

function stateMessage({complete, progress, total, expected_false_pairs: expected}) {
  if (!complete) {
    return message('busy', `Comparing everyone with everyone: ${Math.floor(100 * progress)}%`,
                   'You can review the pairs so far, or leave and come back.');
  }
  if (!total) return message('empty', 'No duplicates found', 'No two subjects look alike enough.');
  const strangers = expected < 1 ? 'Under 1 pair' : `About ${count(Math.round(expected), 'pair')}`;
  return el('p.hint',
            `${strangers} of strangers may be here by chance, and twins and ` +
              'relatives more often. Check the records before you merge.');
}

export function duplicatesPage(page) {
  const list = find('.pairs', page), more = find('.more', page), rate = find('select', page);
  const progress = find('progress', page), state = find('.state', page);
  const notice = find('.merged', page), nextSignal = newestOnly();
  const passedOver = new Set();
  let cards = new Map(), wanted, asked;

  const pairKey = ({subjects}) => JSON.stringify([session.gallery, ...subjects.toSorted()]);

  async function merge(from, into) {
    const question = `Merge ${from} into ${into}? The name ${from} goes. Its pictures, and the ` +
      `details that ${into} lacks, pass to ${into}. This cannot be undone.`;
    if (!await confirmed(question, 'Merge')) return;
    try {
      await call('POST', path`subjects/${from}/merge`, {gallery: session.gallery, into});
      fill(notice, message('good', `Merged ${from} into ${into}`));
      await loadGalleries().catch(() => {});  // the merge stands
    } catch (error) {
      fill(notice, failure('They were not merged', error));
      notice.scrollIntoView({block: 'nearest'});
    }
  }

  function side({subjects, templates, has_crop: hasCrop, metadata}, index) {
    const name = subjects[index], {gallery} = session;
    return el(
      'div.tile', tileFace(() => hasCrop[index] ? storedFace(gallery, templates[index]) : null),
      el('button.name', {onclick: () => openSubject(name)}, name),
      detailList(details(metadata[index]), 8),
      may('enroll') &&
        el('div.decision', button('Merge into this', () => merge(subjects[1 - index], name))));
  }

  function pairCard(pair) {
    const card = el('li.card'), toggle = button('Not the same', () => {
                                  if (!passedOver.delete(pairKey(pair)))
                                    passedOver.add(pairKey(pair));
                                  showPassedOver();
                                });
    const showPassedOver = () => toggle.ariaPressed =
      String(card.classList.toggle('passed', passedOver.has(pairKey(pair))));
    showPassedOver();
    fill(card,
         el('p', el('b', score(pair.score)), ' ',
            el('span.hint', chanceNote(pair.false_match_chance))),
         el('div.sides', side(pair, 0), side(pair, 1)), toggle);
    return card;
  }

  // Cards that are still right stay in place, with their faces and the focus.
  function showPairs(pairs) {
    const keyOf = pair => JSON.stringify([pairKey(pair), pair.templates, pair.metadata]);
    cards = new Map(pairs.map(pair => [keyOf(pair), cards.get(keyOf(pair)) ?? pairCard(pair)]));
    const kept = new Set(cards.values());
    for (const card of [...list.children]) kept.has(card) || card.remove();
    [...kept].forEach((card, index) => {
      if (list.children[index] !== card) list.insertBefore(card, list.children[index]);
    });
  }

  /** The first `wanted` pairs as they stand now, with the last page's other members. */
  async function fetchPairs(signal) {
    const pairs = [], query = {gallery: session.gallery, false_match_rate: rate.value};
    for (let after = null;;) {
      const limit = Math.min(wanted - pairs.length, 1000);
      const reply = await callPatiently('GET', 'duplicates', {...query, limit, after}, signal);
      pairs.push(...reply.pairs);
      if (!(after = reply.next) || pairs.length >= wanted) return {...reply, pairs};
    }
  }

  async function follow() {
    const signal = nextSignal();
    try {
      while (!page.hidden) {
        const reply = await fetchPairs(signal);
        Object.assign(progress, {hidden: reply.complete, value: reply.progress});
        fill(find('.count', page), whole(reply.total));
        fill(state, stateMessage(reply));
        showPairs(reply.pairs);
        more.hidden = !reply.next;
        if (reply.complete) return;
        await pause(POLL_MILLISECONDS);
      }
    } catch (error) {
      if (!signal.aborted) fill(state, failure('The duplicates could not be listed', error));
    }
  }

  function refresh() {
    if (asked !== `${rate.value} ${session.gallery}`) {
      asked = `${rate.value} ${session.gallery}`;
      wanted = PAGE_SIZE;
      showPairs([]);
      fill(notice);
      fill(state, message('busy', 'Comparing…'));
    }
    follow();
  }

  more.onclick = () => {
    wanted += PAGE_SIZE;
    follow();
  };
  rate.onchange = refresh;
  return refresh;
}
