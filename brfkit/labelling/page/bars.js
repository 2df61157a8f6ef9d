// The bars round the image: whether the work is saved, what to do next, and the buttons for it.

import * as actions from './actions.js';
import {$, plural, setText} from './dom.js';
import {discardPending} from './saving.js';
import {
  awaitsProposals, isFinished, labelledShapes, objectCount, onChange, selectedShape, shownProposals,
  state, totalObjects, upcoming,
} from './state.js';
import {fit, view, zoomIn, zoomOut} from './viewport.js';

function showSaving() {
  const {pending, saveError, connected} = state;
  const [name, text] = saveError ? ['failed', 'Not saved']
    : pending.length ? ['pending', 'Saving…'] : ['saved', '✓ Labels saved'];
  $('saved').dataset.state = name;
  $('saved').hidden = name === 'saved' && !state.rows.size;
  setText($('saved'), text);
  const unsaved = `${plural(pending.length, 'change')} not saved.`;
  $('alert').hidden = connected && !saveError;
  $('discard').hidden = !saveError;
  setText($('alert-text'), connected
    ? `${unsaved} ${saveError} This page keeps trying while it stays open.`
    : `brfkit label has stopped. ${pending.length ? unsaved : 'All your work is saved.'} ` +
      'Start it again, and open the new address.');
  $('undo').disabled = !state.undoable.length;
  $('redo').disabled = !state.redoable.length;
}

function hint() {
  const {status, folder} = state;
  const missing = folder.boxesToStart - totalObjects();
  if (state.fault) return 'This image cannot be labelled. Skip to the next.';
  if (!status.loaded) return 'Reading the labels that the folder already has…';
  if (isFinished()) {
    const next = upcoming().length ? '' : ' No other image is left, so you can train and save the model.';
    return `Whatever has no box counts as background. If an object lacks one, mark the image as unfinished.${next}`;
  }
  if (shownProposals().length) {
    return 'Dashed boxes are proposals. Right-click the wrong ones, draw what is missing, then accept the rest.';
  }
  if (missing >= folder.boxesToStart) {
    return `Drag a tight box around an object. After ${missing} boxes, brfkit starts proposing the rest.`;
  }
  if (missing > 0) return `Draw ${missing} more, here or on another image, and brfkit starts proposing.`;
  if (!status.model) return 'brfkit is learning from your boxes. You can keep drawing.';
  if (awaitsProposals()) return 'Looking for objects…';
  if (state.offered.proposals.length) {
    return 'Draw what is missing, or slide Proposals towards More. When every object has a box, finish the image.';
  }
  return 'Draw any object that has no box yet. When all have one, finish the image.';
}

function showImage() {
  const [objects, proposals, finished] = [objectCount(), shownProposals().length, isFinished()];
  const name = state.folder.images[state.index];
  const [kind, words] = finished ? ['finished', 'Finished']
    : labelledShapes().length ? ['started', 'Partly labelled'] : ['new', 'Not labelled'];
  setText($('image-name'), name);
  $('image-name').title = name;
  $('image-state').hidden = Boolean(state.fault);
  setText($('image-state'), words);
  $('image-state').className = `pill ${kind}`;
  const counts = plural(objects, 'object') + (proposals ? `, ${proposals} proposed` : '');
  setText($('image-count'), state.fault ? '' : counts);
  setText($('zoom-fit'), `${Math.round(view.scale * 100)}%`);
  setText($('hint'), hint());
  $('stage-message').hidden = Boolean(state.size) && !state.fault;
  $('stage').classList.toggle('faulty', Boolean(state.fault));
  setText($('stage-message'), state.fault || 'Opening…');
  $('previous').disabled = state.index === 0;
  $('next').disabled = state.index === state.folder.images.length - 1;

  $('accept-all').hidden = $('finish-without').hidden = !proposals;
  $('reopen').hidden = !finished;
  $('skip').disabled = !upcoming().length;
  $('finish').disabled = !actions.canFinish() || (finished && !upcoming().length);
  $('finish').classList.toggle('primary', Boolean(finished || objects || proposals));
  // Enter accepts only the selected proposal, if there is one.
  $('finish').lastChild.hidden = selectedShape()?.kind === 'proposal';
  setText($('finish').firstChild, finished ? 'Next image'
    : proposals ? `Accept ${proposals} and finish`
      : objects || !actions.canFinish() ? 'This image is finished' : 'No objects here: finish');
}

[showSaving, showImage].forEach(onChange);

const CLICKS = {
  undo: actions.undo,
  redo: actions.redo,
  'show-help': () => $('help').showModal(),
  discard: discardPending,
  previous: () => actions.turnPage(-1),
  next: () => actions.turnPage(1),
  'zoom-out': zoomOut,
  'zoom-fit': fit,
  'zoom-in': zoomIn,
  skip: actions.goOn,
  'accept-all': actions.acceptAll,
  'finish-without': () => actions.finish(false),
  reopen: actions.reopen,
  // The second click of a double click would finish the next image unseen.
  finish: ({detail}) => detail > 1 || actions.finish(true),
};
for (const [id, action] of Object.entries(CLICKS)) $(id).onclick = action;
