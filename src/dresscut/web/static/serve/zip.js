// A ZIP archive of files that are compressed already. The service cannot make it: it holds only a few photos at once.

const MOST_FILES = 0xffff;
const MOST_BYTES = 0xffff0000;
const UTF8_NAMES = 0x800;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

function crc32(bytes) {
  let crc = -1;
  for (let n = 0; n < bytes.length; n++) crc = CRC_TABLE[(crc ^ bytes[n]) & 255] ^ (crc >>> 8);
  return ~crc;
}

/** Little-endian bytes of numbers, each given with its size. */
const packed = (...fields) =>
  Uint8Array.from(fields.flatMap(([size, value]) => Array.from({ length: size }, (_, n) => value >>> (8 * n))));

function dosTime(date) {
  const day = ((date.getFullYear() - 1980) << 9) | ((date.getMonth() + 1) << 5) | date.getDate();
  return (day << 16) | (date.getHours() << 11) | (date.getMinutes() << 5) | (date.getSeconds() >> 1);
}

export class Zip {
  count = 0;
  #files = [];
  #directory = [];
  #size = 0;

  /** Whether the format has room for one more file. */
  fits(blob) {
    return this.count < MOST_FILES && this.#size + blob.size + 1000 * this.count < MOST_BYTES;
  }

  async add(text, blob) {
    const name = new TextEncoder().encode(text);
    const crc = crc32(new Uint8Array(await blob.arrayBuffer()));
    const entry = packed(
      [2, 20],
      [2, UTF8_NAMES],
      [2, 0],
      [4, dosTime(new Date())],
      [4, crc],
      [4, blob.size],
      [4, blob.size],
      [2, name.length],
      [2, 0],
    );
    this.#files.push(packed([4, 0x04034b50]), entry, name, blob);
    this.#directory.push(
      packed([4, 0x02014b50], [2, 20]),
      entry,
      packed([2, 0], [2, 0], [2, 0], [4, 0], [4, this.#size]),
      name,
    );
    this.#size += 4 + entry.length + name.length + blob.size;
    this.count++;
  }

  blob() {
    const directory = new Blob(this.#directory);
    const end = packed(
      [4, 0x06054b50],
      [4, 0],
      [2, this.count],
      [2, this.count],
      [4, directory.size],
      [4, this.#size],
      [2, 0],
    );
    return new Blob([...this.#files, directory, end], { type: "application/zip" });
  }
}
