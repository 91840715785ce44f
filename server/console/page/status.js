// The Status page. Each card appears only for keys that may read it.
import {call, path} from './api.js';
import {el, failure, fill, find, message, onSubmit, table, terms, time, whole} from './dom.js';
import {livenessOf} from './events.js';
import {keysCard} from './keys.js';
import {loadGalleries, may, session} from './session.js';

const AUDIT_PAGE = 15;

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
  const troubles = status.warnings.filter(warning => !session.model.warnings.includes(warning));
  fill(find('.troubles', page),
       troubles.length > 0 && message('warning', 'The daemon needs attention', ...troubles));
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

const auditRow = entry => [time(entry.time), entry.key, entry.action, entry.gallery,
                           entry.subject_erased ? el('i.hint', 'erased') : entry.subject,
                           entry.outcome, livenessOf(entry)];

function auditCard(card) {
  const action = find('select', card), more = find('.more', card), list = find('.list', card);
  const headings = ['Time', 'Key', 'Action', 'Gallery', 'Subject', 'Outcome', 'Liveness'];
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
  keys.hidden = audit.hidden =
    !may('admin') || Boolean(session.key.galleries ?? session.key.filter);
  if (!keys.hidden) parts.push(keysCard(keys), auditCard(audit));
  return async () => {
    const error = await Promise.all(parts.map(show => show())).then(() => null, cause => cause);
    fill(find('.notice', page), error && failure('The status could not be read', error));
  };
}
