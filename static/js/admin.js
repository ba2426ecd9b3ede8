// The theme's switches for the sidebar are plain spans, which no keyboard reaches.
document.addEventListener("DOMContentLoaded", () => {
  for (const span of document.querySelectorAll('span[x-on\\:click^="sidebar"]')) {
    Object.assign(span, { role: "button", tabIndex: 0, ariaLabel: "Show or hide the menu" });
    span.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      span.click();
    });
  }
});
