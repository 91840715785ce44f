// The Status page's list of keys, and its form for a new one.
import {call, path} from './api.js';
import {filterOf} from './conditions.js';
import {Description} from './description.js';
import {button, confirmed, el, failure, fill, find, message, onSubmit, table, time} from './dom.js';
import {existing, offerGalleries, tickedGalleries} from './gallery_choice.js';
import {session} from './session.js';

const LIVE_ALWAYS = 'live faces only; a turn of the head by night';
const LIVE_BY_DAY = 'live faces by day only; no test by night';

function rules({live, live_at_night, modality, rate, filter, expires, false_match_rate}) {
  const lines = [
    live && (live_at_night ? LIVE_ALWAYS : LIVE_BY_DAY),
    modality && `${modality} pictures`,
    rate > 0 && `${rate} requests a second`,
    false_match_rate && `false match rate ${false_match_rate}`,
    filter && el('code', JSON.stringify(filter)),
    expires && `${new Date(expires) < Date.now() ? 'expired' : 'until'} ${time(expires)}`,
  ];
  return lines.filter(Boolean).map(line => el('div', line));
}

function newKeyForm(form, notice, onadded) {
  const {filter, modality} = form.elements, ticks = find('.galleries', form);
  const description = new Description(find('.description', form), false,
                                      () => filter.value = filterOf(description.conditions));

  function loadFields() {
    const ticked = tickedGalleries(ticks);
    description.load(ticked.length ? ticked : existing([session.gallery]));
  }

  onSubmit(form, notice, 'The key was not added', async () => {
    const {gallery, expires, ...fields} = Object.fromEntries(new FormData(form));
    const galleries = [...new Set([...tickedGalleries(ticks), gallery.trim()])].filter(Boolean);
    const {key} = await call('POST', 'keys', {
      ...fields,
      name: fields.name.trim(),
      filter: fields.filter.trim(),
      galleries: galleries.length ? galleries : null,
      expires: expires && new Date(expires).toISOString(),
    });
    form.reset();
    description.conditions = [];
    await onadded().catch(() => {});  // the key must be shown whatever else fails
    return message('good', 'Copy the key now. It is not shown again.', el('code.secret', key));
  });
  fill(modality, el('option', {value: ''}, 'told from each picture'),
       session.model.modalities.map(name => el('option', name)));
  // The text is what is sent, so once it is edited the rows must not say otherwise.
  filter.oninput = () => description.conditions = [];
  // Enter adds a value to the filter, and must not make a key with half of it.
  description.root.onkeydown = event => {
    if (event.key !== 'Enter' || !event.target.matches('input')) return;
    event.preventDefault();
    event.target.dispatchEvent(new Event('change', {bubbles: true}));
  };
  ticks.onchange = loadFields;
  form.parentElement.ontoggle = ({target}) => target.open && loadFields();
  return () => offerGalleries(ticks, 'Galleries (all, if you name none)', tickedGalleries(ticks));
}

export function keysCard(card) {
  const notice = find('.notice', card), refreshForm = newKeyForm(find('form', card), notice, show);

  async function revoke(name) {
    if (!await confirmed(`Revoke the key ${name}? It stops working at once.`, 'Revoke')) return;
    await call('DELETE', path`keys/${name}`)
      .then(show)
      .then(() => fill(notice), error => fill(notice, failure('The key was not revoked', error)));
  }

  const keyRow =
    key => [key.name, key.scope, key.galleries?.join(', ') ?? 'all', rules(key), time(key.created),
            key.revoked ? el('span.hint', 'revoked') : button('Revoke', () => revoke(key.name))];

  async function show() {
    refreshForm();
    const {keys} = await call('GET', 'keys');
    fill(find('.list', card),
         table(['Name', 'Scope', 'Galleries', 'Rules', 'Made', '#'], keys.map(keyRow)));
  }

  return show;
}
