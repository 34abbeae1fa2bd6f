// Takes a photo: with the phone's own camera app where there is one, and else from a webcam.

import { make, onClick, one } from "../../player/script/dom.js";

/** @import { Page } from "./page.js" */

/** @type {(dialog: HTMLDialogElement, page: Page) => void} */
export function connectCamera(dialog, page) {
  const video = one(dialog, "video", HTMLVideoElement);
  onClick(page.root, "[data-camera]", async () => {
    if (matchMedia("(pointer: coarse)").matches) return one(page.root, "[capture]").click();
    try {
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1920 } } });
      await video.play();
      dialog.showModal();
    } catch {
      page.note({ error: "No camera is available, or the browser did not allow its use." });
    }
  });
  dialog.addEventListener("close", () => {
    if (video.srcObject instanceof MediaStream) for (const track of video.srcObject.getTracks()) track.stop();
  });
  onClick(dialog, "[data-close]", () => dialog.close());
  onClick(dialog, "[data-shutter]", () => {
    const canvas = make("canvas", { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d")?.drawImage(video, 0, 0);
    canvas.toBlob((blob) => blob && page.uploads.photo(new File([blob], "camera.jpg")), "image/jpeg", 0.95);
    dialog.close();
  });
}
