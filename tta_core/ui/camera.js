// Takes a photo: with the phone's own camera app where there is one, and else from a webcam.

TTA.Camera = class {
  constructor(dialog, page) {
    const video = dialog.querySelector("video");
    page.root.querySelector("[data-camera]").addEventListener("click", async () => {
      if (matchMedia("(pointer: coarse)").matches) return page.root.querySelector("[capture]").click();
      try {
        video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1920 } } });
        await video.play();
        dialog.showModal();
      } catch {
        page.status.error("No camera is available, or the browser did not allow its use.");
      }
    });
    dialog.addEventListener("close", () => video.srcObject.getTracks().forEach((track) => track.stop()));
    dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
    dialog.querySelector("[data-shutter]").addEventListener("click", () => {
      const canvas = TTA.element("canvas", { width: video.videoWidth, height: video.videoHeight });
      canvas.getContext("2d").drawImage(video, 0, 0);
      canvas.toBlob((blob) => page.uploads.photo(new File([blob], "camera.jpg")), "image/jpeg", 0.95);
      dialog.close();
    });
  }
};
