// Files are read and saved by the browser, so that the server never has them on disk.
const rammerEncoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve([file.name, reader.result.split("base64,")[1] ?? ""]);
    reader.onerror = reject;
    reader.readAsDataURL(file);
  });

window.rammerWithFiles = async (pasted, _, scale) => {
  const files = await Promise.all([...document.getElementById("files").files].map(rammerEncoded));
  return [pasted, JSON.stringify(files), scale];
};

window.rammerSave = (html) => {
  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  Object.assign(document.createElement("a"), { href, download: "rammer-report.html" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
};

document.addEventListener("change", (event) => event.target.id === "files" && document.getElementById("read").click());
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault(); // the browser would leave the page to show the file
  document.getElementById("files").files = event.dataTransfer.files;
  document.getElementById("read").click();
});
