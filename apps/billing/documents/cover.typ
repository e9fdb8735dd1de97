// A cover sheet, for a window envelope. Every word comes as a string, which is never markup.

#import "common.typ": *
#let (semibold, faint) = (text.with(weight: "semibold"), text.with(fill: quiet))

#set document(title: data.title, author: data.sender.first(), date: none)
#set text(font: font, size: 9.5pt, fill: ink, lang: data.language, number-width: "tabular")
#set page(paper: "a4", margin: (x: 20mm, top: 16mm, bottom: foot-margin), footer: context {
  text(7.5pt, quiet)[#data.note #h(1fr) #counter(page).display("1 / 1", both: true)]
  legal
})

#block(width: 100%, height: 30mm, grid(columns: (1fr, 68mm), gutter: 6mm,
  masthead(data.sender.first()),
  faint(sender(data.sender).join("\n"))))
#block(height: 30mm, text(10.5pt, data.addressee.join("\n")))

#text(18pt, weight: "semibold", data.title) \
#faint(data.customer)

#block(fill: tint, inset: (x: 5mm, y: 4mm), radius: 2mm, width: 100%, above: 5mm, grid(
  columns: (auto, 1fr) + if data.code != none { (auto,) }, gutter: 9mm, align: horizon,
  [#faint(data.due.first()) \ #text(20pt, weight: "semibold", data.due.last())],
  { show regex("[A-Za-z0-9]+(-[A-Za-z0-9]+)+"): box; data.payment },
  ..if data.code != none { (image(bytes(data.code), width: 26mm),) }))

#table(columns: (32mm, 1fr, 48mm, 26mm), align: (left, left, left, right),
  inset: (x: 0pt, y: 4pt), stroke: (_, y) => if y > 0 { (top: 0.4pt + rule) },
  table.header(..data.header.map(faint)),
  ..data.rows.join().map(((first, ..more)) => table.cell(breakable: false,
    (first, ..more.map(faint)).join(linebreak()))),
  table.hline(stroke: 0.6pt + ink),
  table.cell(colspan: 3, semibold(data.total.first())), semibold(data.total.last()))
