// The Search page. It searches whenever a picture, its eye points or an option changes.
import {callPatiently, exchangePatiently} from './api.js';
import {caseForm} from './case.js';
import {filterOf} from './conditions.js';
import {Description} from './description.js';
import {button, fill, find, message, newestOnly} from './dom.js';
import {alignedFace, details} from './faces.js';
import {existing, offerGalleries, tickedGalleries} from './gallery_choice.js';
import {LeadGrid} from './leads.js';
import {isSketch} from './modality.js';
import {cautions, decision, invitation, leadsHeading, reopened} from './outcome.js';
import {Probes} from './probes.js';
import {review, setResults} from './review.js';
import {may, session} from './session.js';
import {refusal} from './verdict.js';

const leadOf = (candidate, index, search) => ({
  search,
  rank: index + 1,
  gallery: candidate.gallery,
  subject: candidate.subject,
  template: candidate.template,
  score: candidate.score,
  chance: candidate.false_match_chance,
  details: details(candidate.metadata),
  face: null,
});

class SearchPage {
  constructor(page) {
    const search = () => this.search(), form = find('.query', page);
    this.outcome = find('.outcome', page);
    this.ticks = find('.galleries', form);
    this.reminder = find('.reminder', form);
    this.jump = form.elements.jump;
    this.jump.onclick = () => this.outcome.scrollIntoView();
    this.rate = form.elements.false_match_rate;
    this.size = find('.leads select', page);
    this.counts = ['.witness .count', '.options .count'].map(selector => find(selector, form));
    this.probes = new Probes(find('.probes', form), search);
    this.description = new Description(find('.description', form), true, search);
    this.grid = new LeadGrid(find('.leads', page), this.probes);
    this.nextSignal = newestOnly();
    caseForm(find('.case', page), this);
    this.ticks.onchange = () => {
      this.description.load(existing(this.galleries));
      this.search();
    };
    this.rate.onchange = this.size.onchange = search;
    form.onsubmit = event => event.preventDefault();
    find('.witness', form).open = matchMedia('(min-width: 44.01rem)').matches;
  }

  get galleries() {
    const ticked = tickedGalleries(this.ticks);
    return ticked.length ? ticked : [session.gallery];
  }

  set galleries(names) {
    offerGalleries(this.ticks, 'Search in', names);
    if (may('search')) this.description.load(existing(this.galleries));
  }

  /** Called when the page is shown; with a `template`, to search with it. */
  refresh(template) {
    if (template) this.probes.reset(template);
    if (this.revision !== session.revision) {
      this.galleries = this.gallery === session.gallery ? this.galleries : [session.gallery];
      this.gallery = session.gallery;
    } else if (!template) {
      return;
    }
    this.search();
  }

  /** What a review's file holds of this page. */
  state() {
    const {probes, galleries, description: {conditions}} = this;
    return {probes: probes.state, galleries, conditions};
  }

  /** Shows a saved review as it was, with no new search; or else an empty case. */
  async restore(saved) {
    this.nextSignal();
    this.description.conditions = saved?.conditions ?? [];
    if (!saved) {
      this.probes.reset();
      return this.search();
    }
    await this.probes.restore(saved.probes);
    this.galleries = saved.galleries;
    const sizes = [...this.size.options].map(option => option.value);
    if (saved.leads.length) this.size.value = sizes.find(size => size >= saved.leads.length);
    if (!review.search) return this.search();
    const again = button('Search again', () => this.search());
    this.showResults([reopened(review.search, again), leadsHeading(review.search, review.leads)]);
  }

  request() {
    const {galleries, probes} = this, fields = probes.fields();
    if (galleries.length > 1)
      fields.galleries = JSON.stringify(galleries);
    else
      fields.gallery = galleries[0];
    if (!may('search')) return fields;
    return {
      ...fields,
      top_k: Number(this.size.value) + Boolean(probes.template),  // its own subject will be one
      false_match_rate: this.rate.value,
      filter: filterOf(this.description.conditions),
    };
  }

  async search() {
    const signal = this.nextSignal();
    this.revision = session.revision;
    if (this.probes.isEmpty) return this.showNoResults(invitation(this.galleries));
    this.setBusy(true);
    if (!review.leads.length) fill(this.outcome, message('busy', 'Searching…'));
    try {
      await (may('search') ? this.findLeads(signal) : this.findDecision(signal));
    } catch (error) {
      if (signal.aborted) return;
      this.showNoResults(refusal('The search failed', error, ...this.probes.loaded));
    }
  }

  async findDecision(signal) {
    this.showNoResults(decision(await callPatiently('POST', 'identify', this.request(), signal)));
  }

  async findLeads(signal) {
    const {probes, galleries, description: {conditions}} = this, {template} = probes;
    const [{content: reply, headers}, {model, version}] = await Promise.all([
      exchangePatiently('POST', 'identify', this.request(), signal),
      callPatiently('GET', 'status', {}, signal),
      probes.findFaces(signal),
    ]);
    signal.throwIfAborted();
    if (probes.loaded.length === 1) probes.loaded[0].showFace(reply.face);
    const search = {
      time: new Date(headers.get('Date') ?? Date.now()).toISOString(),
      request: headers.get('X-Request-Id') ?? 'unknown',
      ...{model, version, galleries, conditions},
      modality: reply.modality,
      probes: probes.names(),
      used: reply.frames ?? 1,
      people: reply.gallery_size,
      passed: reply.subjects_searched,
      leftOut: reply.left_out_missing,
    };
    const isOther = ({gallery, subject}) =>
      gallery !== template?.gallery || subject !== template.subject;
    const candidates = reply.candidates.filter(isOther).slice(0, this.size.value);
    const leads = candidates.map((candidate, index) => leadOf(candidate, index, search));
    setResults(search, leads);
    if (template || !leads.length || [reply, candidates[0]].some(one => isSketch(one.modality))) {
      this.showResults([leadsHeading(search, leads)]);
    } else {
      this.showResults([decision(reply)], reply.match && leads[0]);
    }
  }

  setBusy(busy) {
    const {length} = this.description.conditions, {galleries} = this;
    this.grid.root.ariaBusy = String(busy);
    fill(this.counts[0], length > 0 && `(${length})`);
    fill(this.counts[1], galleries.length > 1 && `(${galleries.length})`);
  }

  showResults(banners, match) {
    this.setBusy(false);
    fill(this.outcome, banners, review.search && cautions(review.search));
    this.grid.show(match);
    fill(this.reminder,
         review.leads.length > 0 && this.probes.faces().slice(0, 4).map(alignedFace));
    fill(this.jump, !this.probes.isEmpty && `${find('strong', banners.at(-1)).textContent} ↓`);
  }

  showNoResults(banner) {
    setResults(null, []);
    this.showResults([banner]);
  }
}

export function searchPage(section) {
  const page = new SearchPage(section);
  return template => page.refresh(template);
}
