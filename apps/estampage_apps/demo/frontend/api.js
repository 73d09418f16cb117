/** @file The client for the endpoints in routes.py. */

const STORAGE_PREFIX = "estampage:";
const TOKEN_BYTE_COUNT = 24;
const HTTP_NOT_MODIFIED = 304;
const HTTP_GONE = 410;
const HTTP_INTERNAL_SERVER_ERROR = 500;

/** The server gave no answer, so it is unknown whether it has executed the request. */
class ConnectionError extends Error {
  isTranslated = true;

  constructor() {
    super(translate("connectionFailed"));
  }
}

/** The server has no such session or image. */
class GoneError extends Error {
  isTranslated = true;

  constructor() {
    super(translate("imageGone"));
  }
}

/**
 * Run a function on `localStorage`, which may be full or, in an embedded page, inaccessible.
 * @param {(storage: Storage) => *} access
 * @returns {*} The result of `access`, or undefined if it throws.
 */
function accessStorage(access) {
  try {
    return access(localStorage);
  } catch {
    return undefined;
  }
}

/** @returns {string} A random hexadecimal string that cannot be guessed. */
function generateToken() {
  const bytes = crypto.getRandomValues(new Uint8Array(TOKEN_BYTE_COUNT));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A visitor's secret. It is not a cookie, because browsers block those in the Hub's iframe. */
const STORED_TOKEN = accessStorage((storage) => {
  storage[`${STORAGE_PREFIX}token`] ??= generateToken();
  return storage[`${STORAGE_PREFIX}token`];
});
const SESSION_TOKEN = STORED_TOKEN ?? generateToken();

/**
 * Call an endpoint with the session token.
 * @param {string} path Relative to `viewer/`.
 * @param {RequestInit} options
 * @returns {Promise<Response>} A successful response, or one with the status 304.
 * @throws {ConnectionError | GoneError | Error} A plain `Error` has the server's English message.
 */
async function callEndpoint(path, options) {
  const headers = { ...options.headers, "Session-Token": SESSION_TOKEN };
  // The URL is relative, because a proxy may add a path prefix.
  const response = await fetch(`viewer/${path}`, { ...options, headers }).catch(() => null);
  if (!response || response.status > HTTP_INTERNAL_SERVER_ERROR) throw new ConnectionError();
  if (response.ok || response.status === HTTP_NOT_MODIFIED) return response;
  if (response.status === HTTP_GONE) throw new GoneError();
  throw new Error(await response.text());
}

/**
 * Send a request to its handler.
 * @param {{type: string}} request `type` is the name of a `SessionRequest` class, and the other
 *   properties are that class's fields.
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>} As for `callEndpoint`.
 */
function postRequest(request, signal) {
  // The server rejects JSON with a lone surrogate, which a paste can produce.
  const body = JSON.stringify(request, (_, value) => value?.toWellFormed?.() ?? value);
  return callEndpoint("request", { method: "POST", body, signal });
}
