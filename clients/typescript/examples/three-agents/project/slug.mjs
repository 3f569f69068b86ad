/**
 * Makes a title into a part of a URL.
 * @param {string} title
 */
export function slug(title) {
  return title.replace(" ", "-");
}
