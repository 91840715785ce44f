// A picture to send: chosen, dropped or pasted, with eye points that can be moved.
import {button, el, fileInput, fill, percent} from './dom.js';
import {decoded} from './faces.js';
import {may, session} from './session.js';

const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const KEY_PAUSE_MS = 400;
const FACE_SPAN = 4.2;  // the side of a close view, in distances between the eyes
const MOST_COPIED = 256 << 20;
const fields = new Set();

const clamp = (value, most) => Math.min(Math.max(value, 0), most);

// A chosen file cannot be read once it changes on disk, as when an artist saves a sketch again.
async function inMemory(file) {
  const bytes = file.size <= MOST_COPIED && await file.arrayBuffer().catch(() => null);
  return bytes ? new File([bytes], file.name) : file;
}

// A pasted picture goes to the field with the focus, or else the first empty one in sight.
addEventListener('paste', event => {
  const [file] = event.clipboardData.files;
  const shown = [...fields].filter(field => field.root.offsetParent);
  const target = shown.find(field => field.root.contains(document.activeElement) && !field.file) ??
    shown.find(field => !field.file) ?? shown[0];
  if (file) target?.load(file);
});

export class PictureField {
  /** `name` is the API's parameter: image or reference. */
  constructor(root, name, onchange) {
    Object.assign(this, {root, name, onchange});
    this.frame = el('div.frame');
    this.tools = el('div.tools');
    this.bandList = el('div.list');
    this.input = fileInput(file => this.load(file));
    fill(root, this.frame, this.tools, this.input, this.bandList);
    this.frame.ondragover = () => this.frame.classList.add('over');
    this.frame.ondragleave = () => this.frame.classList.remove('over');
    this.frame.ondrop = ({dataTransfer: {files: [file]}}) => {
      this.frame.ondragleave();
      if (file) this.load(file);
    };
    fields.add(this);
    this.clear();
  }

  remove() {
    this.clearFrame();
    this.root.remove();
    fields.delete(this);
  }

  bandInput(band) {
    const onchange = ({target}) => {
      this.bands[band] = target.files[0];
      this.onchange();
    };
    return el('label', `The ${band} band`, el('input', {type: 'file', onchange}));
  }

  clear() {
    this.bands = {};
    fill(this.bandList, session.model.bands.slice(1).map(band => this.bandInput(band)));
    this.clearFrame();
  }

  clearFrame() {
    if (this.url) URL.revokeObjectURL(this.url);
    Object.assign(this, {file: null, url: null, image: null, eyes: null, box: null});
    Object.assign(this, {moved: false, found: false, preview: null});
    const [band] = session.model.bands;
    const invitation = [
      el('strong', band ? `Choose the ${band} band` : 'Choose a picture'),
      el('span', 'or drop or paste one here'),
    ];
    fill(this.frame, button(invitation, () => this.input.click(), 'invitation'));
    fill(this.tools);
  }

  async load(file) {
    if (await this.show(file)) this.onchange();
  }

  /** Gives false if another picture came meanwhile. `eyes` are points that the user placed. */
  async show(file, eyes = null) {
    // The other bands belong to the picture that is being replaced.
    if (this.file && this.file !== file) this.clear();
    this.clearFrame();
    const url = URL.createObjectURL(file);
    Object.assign(this, {file, url, eyes, moved: Boolean(eyes), zoomed: false});
    const image = el('img', {src: url, alt: file.name, draggable: false});
    const canShow = await image.decode().then(() => true, () => false);
    const copy = await inMemory(file);
    if (this.url !== url) return false;
    this.file = copy;
    this.image = canShow ? image : null;
    this.outline = el('div.outline');
    this.handles = [0, 1].map(index => this.eyeHandle(index));
    this.sheet = el('div.sheet', image, this.outline, this.handles);
    fill(this.frame, canShow ? this.sheet : el('p.hint', `This browser cannot show ${file.name}.`));
    this.draw();
    this.drawTools();
    return true;
  }

  /** The request's fields for this picture. */
  fields() {
    const prefix = this.name === 'image' ? '' : `${this.name}_`;
    const [first] = session.model.bands;
    const pictures = Object.entries(first ? {[first]: this.file, ...this.bands} : {});
    return {
      ...Object.fromEntries(pictures.map(([band, file]) => [`${this.name}.${band}`, file])),
      [this.name]: first ? null : this.file,
      [`${prefix}eyes`]: this.moved ? this.eyes.map(value => value.toFixed(1)).join() : null,
    };
  }

  showFace(face) {
    if (!face || this.adjusting) return;
    this.found = true;
    this.box = face.box;
    this.eyes = [...face.eyes];
    this.draw();
    this.drawTools();
  }

  /** Shows the daemon's crop of a picture that the browser cannot read. */
  async showPreview(face) {
    const {url} = this, image = await decoded(face.blob);
    if (this.url !== url) return;
    this.preview = face;
    fill(this.frame, el('div.face', image));
  }

  /** The picture with its eye points, for faces.js; or null. */
  face() {
    if (!this.image) return this.preview;
    return {blob: this.file, eyes: this.found || this.moved ? [...this.eyes] : null};
  }

  /** If the error is that this picture shows no face, offers eye points and gives true. */
  offerEyes(error) {
    const isOurs = error.message.startsWith(this.name) || !session.model.detects_faces;
    const needsEyes = error.code === 'no_face' || !session.model.detects_faces;
    if (!isOurs || !needsEyes || !this.image || !may('search')) return false;
    const {naturalWidth: width, naturalHeight: height} = this.image;
    this.eyes ??= [0.38 * width, 0.42 * height, 0.62 * width, 0.42 * height];
    this.draw();
    this.drawTools();
    return true;
  }

  eyeHandle(index) {
    const ariaLabel = `${index ? 'Right' : 'Left'} eye point; the arrow keys move it`;
    const handle = el('button.eye', {type: 'button', ariaLabel});
    handle.onpointerdown = event => handle.setPointerCapture(event.pointerId);
    handle.onpointermove = event => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const {left, top, width} = this.sheet.getBoundingClientRect();
      const scale = this.image.naturalWidth / width;
      this.moveEye(index, (event.clientX - left) * scale, (event.clientY - top) * scale);
    };
    handle.onlostpointercapture = () => this.settle();
    handle.onkeydown = event => this.nudgeEye(index, event);
    return handle;
  }

  nudgeEye(index, event) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const step = this.view.side / (event.shiftKey ? 30 : 300), [dx, dy] = ARROWS[event.key];
    this.moveEye(index, this.eyes[2 * index] + dx * step, this.eyes[2 * index + 1] + dy * step);
    clearTimeout(this.pause);
    this.pause = setTimeout(() => this.settle(), KEY_PAUSE_MS);
  }

  moveEye(index, x, y) {
    this.eyes[2 * index] = clamp(x, this.image.naturalWidth - 1);
    this.eyes[2 * index + 1] = clamp(y, this.image.naturalHeight - 1);
    Object.assign(this, {moved: true, adjusting: true, box: null});
    this.draw();
  }

  settle() {
    if (!this.adjusting) return;
    this.adjusting = false;
    this.drawTools();
    this.onchange();
  }

  /** The square of the picture that fills the frame. */
  chooseView() {
    const {naturalWidth: width, naturalHeight: height} = this.image;
    const [x1, y1, x2, y2] = this.zoomed ? this.eyes : [0, 0, width, height];
    const side = this.zoomed ? Math.max(FACE_SPAN * Math.hypot(x2 - x1, y2 - y1), 32) :
                               Math.max(width, height);
    return {x: (x1 + x2 - side) / 2, y: (y1 + y2 - side) / 2, side};
  }

  draw() {
    if (!this.image) return;
    const {naturalWidth: width, naturalHeight: height} = this.image;
    const place = (element, ...fractions) => fractions.forEach(
      (value, i) => element.style[['left', 'top', 'width', 'height'][i]] = percent(value));
    const onSheet = values => values.map((value, i) => value / (i % 2 ? height : width));
    if (!this.zoomed) this.view = this.chooseView();
    const {x, y, side} = this.view;
    place(this.sheet, -x / side, -y / side, width / side, height / side);
    this.outline.hidden = !this.box;
    place(this.outline, ...onSheet(this.box ?? []));
    this.handles.forEach((handle, index) => {
      handle.hidden = !this.eyes;
      place(handle, ...onSheet(this.eyes?.slice(2 * index, 2 * index + 2) ?? []));
    });
  }

  toggleZoom(control) {
    this.zoomed = !this.zoomed;
    this.view = this.chooseView();
    control.ariaPressed = String(this.zoomed);
    this.draw();
  }

  drawTools() {
    const zoom = button('Zoom', () => this.toggleZoom(zoom));
    zoom.ariaPressed = String(this.zoomed);
    const hint =
      this.moved ? 'Your eye points are used.' : 'Drag the eye points if they are wrong.';
    const movable = this.image && this.eyes && may('search');
    fill(this.tools, button('Replace', () => this.input.click()), movable && zoom,
         this.moved && button('Reset eyes', () => this.load(this.file)),
         movable && el('p.hint', hint));
  }
}
