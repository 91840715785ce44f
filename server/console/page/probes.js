// What is searched for: one or more pictures of one person, or a stored template.
import {callPatiently} from './api.js';
import {button, el, fileInput, fill, message, tick, whole} from './dom.js';
import {alignedFace, fromBase64, storedFace} from './faces.js';
import {ModalityChoice} from './modality.js';
import {PictureField} from './picture.js';
import {LIMITS} from './review.js';
import {may, session} from './session.js';

export class Probes {
  constructor(card, onchange) {
    this.onchange = onchange;
    this.pictures = [];
    this.template = null;  // or {gallery, id, subject, modality}
    this.tabs = el('div.row');
    this.frames = el('div');
    this.notice = el('div.notice', {role: 'alert'});
    this.input = fileInput((...files) => this.addFiles(files), {multiple: true});
    this.chosen = el('div.stack', this.frames, this.tabs, this.notice, this.input);
    this.stored = el('div.stack');
    card.append(this.chosen, this.stored);
    this.modality = ModalityChoice.forProbe(this.chosen, onchange);
    this.reset();
  }

  get loaded() {
    return this.pictures.filter(picture => picture.file);
  }

  get isEmpty() {
    return !this.template && !this.loaded.length;
  }

  addPicture() {
    const picture = new PictureField(el('div.picture'), 'image', () => {
      this.draw();
      this.onchange();
    });
    this.frames.append(picture.root);
    this.pictures.push(picture);
    return this.current = picture;
  }

  async addFiles(files) {
    const fit = this.pictures.length + files.length <= LIMITS.pictures;
    fill(this.notice, !fit && message('bad', `A search takes ${LIMITS.pictures} pictures at most`));
    if (!fit) return;
    await Promise.all(files.map(file => this.addPicture().show(file)));
    this.draw();
    this.onchange();
  }

  removeCurrent() {
    this.current.remove();
    this.pictures = this.pictures.filter(picture => picture !== this.current);
    this.current = this.pictures.at(-1);
    this.draw();
    this.onchange();
  }

  /** Starts again with no picture, or with a template. It does not call `onchange`. */
  reset(template = null) {
    for (const picture of this.pictures.splice(0)) picture.remove();
    this.template = template;
    this.addPicture();
    this.draw();
    const leave = () => {
      this.reset();
      this.onchange();
    };
    fill(this.stored, template && [
      alignedFace(storedFace(template.gallery, template.id)),
      el('p', 'The stored face of ', el('b', template.subject)),
      button('Use a picture instead', leave),
    ]);
  }

  select(picture) {
    this.current = picture;
    for (const other of this.pictures) other.root.hidden = other !== picture;
  }

  draw() {
    const several = this.pictures.length > 1;
    const tab = (picture, index) => tick('radio', index + 1, {
      name: 'probe',
      ariaLabel: `Picture ${index + 1}`,
      checked: picture === this.current,
      onchange: () => this.select(picture),
    });
    this.select(this.current);
    this.chosen.hidden = Boolean(this.template);
    this.stored.hidden = !this.template;
    this.tabs.hidden = this.isEmpty || !may('search') || session.model.bands.length > 0;
    fill(this.tabs, several && el('fieldset.choice', this.pictures.map(tab)),
         button(several ? 'Add' : 'Add another of this person', () => this.input.click()),
         several && button('Remove', () => this.removeCurrent()));
  }

  /** The fields of /identify. */
  fields() {
    if (this.template) return {template: this.template.id, template_gallery: this.template.gallery};
    const each = this.loaded.map(picture => picture.fields()), modality = this.modality.value;
    if (each.length === 1) return {...each[0], modality};
    const eyes = each.map(fields => fields.eyes ?? '');
    const image = each.map(fields => fields.image);
    return {image, modality, frame_eyes: eyes.some(Boolean) ? eyes.join(';') : null};
  }

  /**
   * Asks for what the reply of a search lacks: the eye points of each of several pictures, and a
   * preview of one that the browser cannot read.
   */
  async findFaces(signal) {
    const pictures = this.loaded;
    const lacks = picture =>
      picture.image ? pictures.length > 1 && !picture.eyes : !picture.preview;
    await Promise.all(pictures.filter(lacks).map(async picture => {
      const fields = {...picture.fields(), modality: this.modality.value, preview: !picture.image};
      try {
        const {face, preview} = await callPatiently('POST', 'embed', fields, signal);
        picture.showFace(face);
        if (!preview) return;
        await picture.showPreview(
          {blob: new Blob([fromBase64(preview.image)]), eyes: preview.eyes});
      } catch (error) {
        if (!signal.aborted) picture.offerEyes(error);  // the search reports any other cause
      }
    }));
  }

  /** A line for each picture, by which a report and a later search know it. */
  names() {
    if (this.template) return [`the stored face of ${this.template.subject}`];
    return this.loaded.map(({file}) => `${file.name} (${whole(file.size)} bytes)`);
  }

  /** A face, a promise of one or null for each name. */
  faces() {
    if (this.template) return [storedFace(this.template.gallery, this.template.id)];
    return this.loaded.map(picture => picture.face());
  }

  /** As a review's file holds them. */
  get state() {
    const pictures = this.loaded.map(
      ({file, eyes, moved, found, preview}) =>
        ({name: file.name, blob: file, eyes: moved || found ? eyes : null, moved, preview}));
    return {pictures, template: this.template, modality: this.modality.value};
  }

  async restore({pictures, template, modality}) {
    this.reset(template);
    this.modality.value = modality;
    await Promise.all(pictures.map(async ({name, blob, eyes, moved, preview}, index) => {
      const picture = index ? this.addPicture() : this.current;
      await picture.show(new File([blob], name), moved ? eyes : null);
      if (eyes) picture.showFace({eyes});
      if (preview && !picture.image) await picture.showPreview(preview).catch(() => {});
    }));
    this.current = this.pictures[0];
    this.draw();
  }
}
