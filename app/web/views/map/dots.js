// Drawing dots straight into pixels, which takes a few milliseconds for 50,000 where paths would take hundreds.

const probe = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

/** A CSS colour as one opaque pixel of an `ImageData`. */
export function pixelOf(colour) {
  probe.fillStyle = colour;
  probe.fillRect(0, 0, 1, 1);
  return new Uint32Array(probe.getImageData(0, 0, 1, 1).data.buffer)[0];
}

export const withAlpha = (pixel, alpha) => ((pixel & 0xffffff) | (Math.round(255 * alpha) << 24)) >>> 0;

/** The offsets of the pixels of a disc or a ring, and how much of each it covers. */
function stamp(radius, hole, width) {
  const offsets = [];
  const cover = [];
  const reach = Math.ceil(radius);
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const distance = Math.hypot(x, y);
      const share = Math.min(1, radius + 0.5 - distance, hole ? Math.max(0.25, distance - hole + 0.5) : 1);
      if (share < 0.15) continue;
      offsets.push(y * width + x);
      cover.push(share);
    }
  }
  return { offsets: Int32Array.from(offsets), cover: Float32Array.from(cover) };
}

/** Clears `image`, and returns a function that draws one dot on it. Dots that would cross its edge are left out. */
export function dotPainter(image, radius) {
  const { width, height } = image;
  const pixels = new Uint32Array(image.data.buffer).fill(0);
  const disc = stamp(radius, 0, width);
  const ring = radius >= 2.5 ? stamp(radius, 0.6 * radius, width) : disc;
  const edge = Math.ceil(radius) + 1;
  return (x, y, pixel, solid) => {
    if (x < edge || y < edge || x >= width - edge || y >= height - edge) return;
    const centre = Math.round(y) * width + Math.round(x);
    const { offsets, cover } = solid ? disc : ring;
    for (let n = 0; n < offsets.length; n++) {
      const at = centre + offsets[n];
      const alpha = ((pixel >>> 24) * cover[n]) | 0;
      if (alpha >= pixels[at] >>> 24) pixels[at] = (pixel & 0xffffff) | (alpha << 24);
    }
  };
}
