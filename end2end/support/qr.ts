// Reading a QR code from a picture.
import jsQR from "jsqr";
import { PNG } from "pngjs";

export function scan(file: Buffer): string | undefined {
  const { data, width, height } = PNG.sync.read(file);
  return jsQR(new Uint8ClampedArray(data), width, height)?.data;
}

/** A plain red picture, as a file to upload. */
export function redPicture(): { name: string; mimeType: string; buffer: Buffer } {
  const picture = new PNG({ width: 120, height: 63 });
  picture.data.fill(Buffer.from([220, 0, 0, 255]));
  return { name: "red.png", mimeType: "image/png", buffer: PNG.sync.write(picture) };
}
