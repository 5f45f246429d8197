// Calls to the service. A photo is { file, id, edits, record }; the service keeps it under `id` for a while.

const BUSY_TRIES = 4;

function askForToken() {
  const dialog = document.getElementById("login");
  const field = document.getElementById("token");
  if (!dialog.open) {
    field.value = dialog.returnValue = "";
    dialog.showModal();
  }
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      if (dialog.returnValue) sessionStorage.token = field.value.trim();
      resolve(Boolean(dialog.returnValue));
    }, { once: true });
  });
}

async function call(path, method = "GET", body = undefined, tries = BUSY_TRIES) {
  const headers = sessionStorage.token ? { Authorization: `Bearer ${sessionStorage.token}` } : {};
  if (typeof body === "string") headers["Content-Type"] = "application/json";
  const response = await fetch(`api/${path}`, { method, headers, body }).catch(() => {
    throw new Error("the service cannot be reached");
  });
  if (response.ok) return response;
  if (response.status === 401 && await askForToken()) return call(path, method, body, tries);
  if (response.status === 503 && tries > 1) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    return call(path, method, body, tries - 1);
  }
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `the service answered ${response.status}`), { status: response.status });
}

export async function hasCatalog() {
  return (await (await call("health")).json()).catalog;
}

export async function upload(photo) {
  const form = new FormData();
  form.append("file", photo.file);
  form.append("keep", "true");
  const record = await (await call("segment", "POST", form)).json();
  photo.id = record.id;
  return record;
}

// The same file gives the same garments, so after the service has forgotten a photo its edits still apply.
async function kept(photo, path, body) {
  const send = () => call(`results/${photo.id}${path}`, body ? "POST" : "GET", body && JSON.stringify(body));
  try {
    return await send();
  } catch (error) {
    if (error.status !== 404) throw error;
    await upload(photo);
    return send();
  }
}

export async function preview(photo) {
  return (await kept(photo, "/photo")).blob();
}

export async function edit(photo, edits) {
  return (await kept(photo, "", { edits })).json();
}

export async function cutout(photo, garment, options) {
  return (await kept(photo, "/cutout", { edits: photo.edits, garment, ...options })).blob();
}

export async function suggest(photo, garment) {
  const response = await kept(photo, "/suggest", { edits: photo.edits, garment, k: 5, thumbnails: true });
  return (await response.json()).garments[0].matches;
}

export function forget(photo) {
  return call(`results/${photo.id}`, "DELETE");
}
