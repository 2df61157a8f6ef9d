// Requests to the server. Addresses are relative, so each carries the page's token.

/** The server was reached, and said why it would not or could not. */
export class Refusal extends Error {}

export async function request(path, options) {
  const response = await fetch(`api/${path}`, options);
  if (response.ok) return response;
  // A wrong token means that this page's server has gone, and another has its port.
  throw new (response.status === 403 ? Error : Refusal)(await response.text());
}

export const get = async (path) => (await request(path)).json();

export async function post(path, content = {}) {
  const headers = {'Content-Type': 'application/json'};
  return (await request(path, {method: 'POST', headers, body: JSON.stringify(content)})).json();
}

/** Wrap `work` so that it never runs twice at once. Calls in the meantime make it run once more. */
export function oneAtATime(work) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
