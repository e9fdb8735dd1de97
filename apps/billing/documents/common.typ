// What all layouts share. Every word in `data` and `brand` is a string, which is never markup.

#let data = json("/.data.json")
// `none` until staff have set one. It has `name`, `logo`, `links` and `colours`.
#let brand = json(bytes(sys.inputs.brand))

#let font = "Source Sans Pro"
#let (ink, quiet, rule) = (rgb("#17303a"), rgb("#55656c"), rgb("#d5dde0"))
#let (accent, tint) = if brand == none { (rgb("#1c6272"), rgb("#f1f6f7")) } else {
  (rgb(brand.colours.accent), rgb(brand.colours.wash))
}

// The logo, at most 14 mm high, and the name. Without a brand it is the supplier's own `name`.
#let masthead(name) = {
  let named(name) = text(16pt, accent, weight: "bold", name)
  if brand == none { return named(name) }
  if brand.logo == none { return named(brand.name) }
  let width = calc.min(if brand.shows_name { 40mm } else { 60mm }, 14mm * brand.logo_ratio)
  let logo = image(brand.logo, width: width, alt: brand.name)
  if not brand.shows_name { return logo }
  grid(columns: (width, 1fr), gutter: 3mm, align: horizon, logo, named(brand.name))
}

// The sender's lines beside the masthead. They start with its name, unless the masthead is that.
#let sender(lines) = if brand == none { lines.slice(calc.min(1, lines.len())) } else { lines }

// The legal links, for the foot of a page, and the margin that a page with them needs.
#let links = if brand == none { () } else { brand.links.map(((label, url)) =>
  (url, label + ": " + url.trim(regex("https?://"), at: start).trim("/", at: end))) }
#let legal = if links != () {
  block(above: 1.6mm, text(7pt, quiet, links.map(((url, words)) => link(url, words)).join("  ·  ")))
}
#let foot-margin = 19mm + 4.5mm * calc.ceil(links.map(each => each.last().len() + 5).sum(default: 0) / 140)
