// The Status page. Each card appears only for keys that may read it.
import {call, path} from './api.js';
import {button, confirmed, el, failure, fill, find, message, onSubmit, table, terms, time} from './dom.js';
import {loadGalleries, may, session} from './session.js';

const AUDIT_PAGE = 15;
const whole = number => number.toLocaleString('en');

function uptime(started) {
  const minutes = Math.max(Date.now() - new Date(started), 0) / 60000;
  if (minutes < 120) return `${Math.floor(minutes)} min`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} hours` :
                          `${Math.floor(minutes / 1440)} days`;
}

function latencyTable(heading, latencies) {
  const rows = Object.entries(latencies).map(
    ([name,
      {count, p50_ms, p99_ms}]) => [name, whole(count), p50_ms.toFixed(1), p99_ms.toFixed(1)]);
  return rows.length ? table([heading, '#Count', '#Median, ms', '#99%, ms'], rows) :
                       el('p.hint', 'Nothing has been timed yet.');
}

async function showDaemon(page) {
  const status = await call('GET', 'status');
  const {identify} = status.routes;
  fill(find('.figures', page), terms([
         ['Templates', whole(status.templates)],
         ['Median search', identify ? `${identify.p50_ms.toFixed(1)} ms` : '–'],
         ['Memory', `${whole(Math.round(status.resident_bytes / 1e6))} MB`],
         ['Running for', uptime(status.started)],
         ['Database', status.database === 'sqlite' ? 'SQLite' : 'PostgreSQL'],
         ['Version', status.version],
       ]));
  const matching = ['identify', 'verify', 'enroll', 'detect', 'embed', 'import', 'export'];
  const routes = Object.entries(status.routes).filter(([name]) => matching.includes(name));
  fill(find('.routes .list', page), latencyTable('Route', Object.fromEntries(routes)));
  fill(find('.stages .list', page), latencyTable('Stage', status.stages));
}

async function showModel(card) {
  const model = await call('GET', 'model');
  fill(find('.facts', card), terms([
         ['Method', model.method],
         ['Id', el('code', model.id)],
         ['Embedding', `${whole(model.dimension)} values`],
         ['Modalities', model.modalities.join(', ')],
         ['Calibrated for', model.calibrated.map(pair => pair.join('–')).join(', ') || 'nothing'],
         ['Faces', model.detects_faces ? 'found automatically' : 'need eye points'],
       ]));
}

function galleriesCard(card) {
  const form = find('form', card);
  onSubmit(form, find('.notice', card), 'The gallery was not added', async () => {
    await call('PUT', path`galleries/${form.elements.name.value.trim()}`);
    form.reset();
    await loadGalleries();
  });
  return async () => {
    const rows =
      (await call('GET', 'galleries'))
        .galleries.map(
          ({name, subjects, templates, keep_crops}) => [name, whole(subjects), whole(templates),
                                                        keep_crops ? 'kept' : 'not kept']);
    fill(find('.list', card), table(['Name', '#Subjects', '#Templates', 'Faces'], rows));
  };
}

function keysCard(card) {
  const form = find('form', card), notice = find('.notice', card);

  async function revoke(name) {
    if (!await confirmed(`Revoke the key ${name}? It stops working at once.`, 'Revoke')) return;
    await call('DELETE', path`keys/${name}`)
      .then(() => fill(notice), error => fill(notice, failure('The key was not revoked', error)));
    await show();
  }

  const keyRow = ({name, scope, galleries, rate, created, revoked}) =>
    [name, scope, galleries?.join(', ') ?? 'all', rate ? `${rate}/s` : 'no limit', time(created),
     revoked ? el('span.hint', 'revoked') : button('Revoke', () => revoke(name))];

  async function show() {
    const {keys} = await call('GET', 'keys');
    fill(find('.list', card),
         table(['Name', 'Scope', 'Galleries', 'Rate', 'Made', '#'], keys.map(keyRow)));
  }

  onSubmit(form, notice, 'The key was not added', async () => {
    const {key} = await call('POST', 'keys', Object.fromEntries(new FormData(form)));
    form.reset();
    await show();
    return message('good', 'Copy the key now. It is not shown again.', el('code', key));
  });
  return show;
}

const auditRow =
  entry => [time(entry.time), entry.key, entry.action, entry.gallery,
            entry.subject_erased ? el('i.hint', 'erased') : entry.subject, entry.outcome];

function auditCard(card) {
  const action = find('select', card), more = find('.more', card), list = find('.list', card);
  const headings = ['Time', 'Key', 'Action', 'Gallery', 'Subject', 'Outcome'];
  const showFailure = error => fill(list, failure('The trail could not be read', error));

  async function show(earlier = [], after = null) {
    const page = await call('GET', 'audit', {action: action.value, limit: AUDIT_PAGE, after});
    const entries = [...earlier, ...page.entries];
    fill(list,
         entries.length ? table(headings, entries.map(auditRow)) : el('p.hint', 'No entries.'));
    more.hidden = !page.next;
    more.onclick = () => show(entries, page.next).catch(showFailure);
  }

  action.onchange = () => show().catch(showFailure);
  return show;
}

export function statusPage(page) {
  const keys = find('.keys', page), audit = find('.audit', page);
  const parts = [() => showDaemon(page), () => showModel(find('.model', page))];
  if (may('search')) parts.push(galleriesCard(find('.galleries', page)));
  keys.hidden = audit.hidden = !may('admin') || Boolean(session.key.galleries);
  if (!keys.hidden) parts.push(keysCard(keys), auditCard(audit));
  return async () => {
    const error = await Promise.all(parts.map(show => show())).then(() => null, cause => cause);
    fill(find('.notice', page), error && failure('The status could not be read', error));
  };
}
