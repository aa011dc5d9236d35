// The place in the report is the URL's fragment: #VIEW?KEY=VALUE&...

export function currentRoute() {
  const [view, query] = location.hash.slice(1).split(/\?(.*)/);
  return { view: view || 'overview', params: Object.fromEntries(new URLSearchParams(query)) };
}

export function linkTo(view, params = {}) {
  const given = Object.entries(params).filter(
    ([, value]) => value !== undefined && value !== null && value !== '',
  );
  return `#${view}${given.length ? '?' : ''}${new URLSearchParams(given)}`;
}

// A link to the current view with some parameters changed. Null removes one.
export function linkWith(changes) {
  const { view, params } = currentRoute();
  return linkTo(view, { ...params, ...changes });
}

// A step that Back undoes. The view is drawn anew.
export function go(link) {
  location.hash = link;
}

// For a change that the view has made itself, and that is too small to be a step.
export function remember(changes) {
  history.replaceState(history.state, '', linkWith(changes));
}
