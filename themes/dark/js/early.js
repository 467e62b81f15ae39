// Runs before the body is parsed, so that controls which need script never flash in or out.
document.documentElement.classList.add("js");
