// Requests to the service, with its token, a time limit, and errors that name their cause.

import { renewToken, token } from "./token.js";

const failed = (message, status) => Object.assign(new Error(message), { status });

/**
 * Resolves to the answer of api/PATH: parsed if it is JSON, or else a Blob. An error has the HTTP `status`, if any.
 * body: FormData, or anything else to be sent as JSON; with one, the method is POST. tries: while the service is busy.
 */
export async function call(path, options = {}) {
  const { tries = 4 } = options;
  const sent = token();
  const { status, content } = await exchange(path, options, sent);
  if (status < 300) return content;
  if (status === 401) {
    if (await renewToken(sent)) return call(path, options);
    throw failed("the service needs its token", status);
  }
  if (status === 503 && tries > 1) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    return call(path, { ...options, tries: tries - 1 });
  }
  throw failed(content?.error ?? `the service answered ${status}`, status);
}

async function exchange(path, { body, method = body ? "POST" : "GET", signal, seconds = 30 }, bearer) {
  const headers = bearer ? { Authorization: `Bearer ${bearer}` } : {};
  const json = body && !(body instanceof FormData);
  if (json) headers["Content-Type"] = "application/json";
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), 1000 * seconds);
  try {
    const response = await fetch(`api/${path}`, {
      method,
      headers,
      body: json ? JSON.stringify(body) : body,
      signal: AbortSignal.any([limit.signal, signal].filter(Boolean)),
    });
    const isJson = response.status !== 204 && response.headers.get("Content-Type")?.includes("json");
    return { status: response.status, content: await (isJson ? response.json() : response.blob()) };
  } catch {
    signal?.throwIfAborted();
    throw failed(
      limit.signal.aborted ? `the service did not answer in ${seconds} seconds` : "the service cannot be reached",
    );
  } finally {
    clearTimeout(timer);
  }
}

/** A query string, in which a list repeats its name and null is left out. */
export function query(fields) {
  const pairs = Object.entries(fields).flatMap(([name, values]) => [values ?? []].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs);
}
