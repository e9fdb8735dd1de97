// A mail as a letter, for a window envelope. Every word comes as a string, which is never markup.

#import "common.typ": *

#let faint = text.with(fill: quiet)

#set document(title: data.subject, date: none)
#set text(font: font, size: 10.5pt, fill: ink, lang: data.language)
#set page(paper: "a4", margin: (x: 25mm, top: 16mm, bottom: foot-margin),
  background: place(top + left, dx: 5mm, dy: 99mm, line(length: 4mm, stroke: 0.3pt + quiet)),
  footer: context text(7.5pt, quiet)[#data.mark #h(1fr) #counter(page).display("1 / 1", both: true)] + legal)

// The window shows 25 to 110 mm from the left, and 55 to 85 mm from the top. Nothing else may be there.
#let in-window(line) = context {
  let width = measure(line).width
  box(scale(calc.min(1, 85mm / calc.max(width, 1mm)) * 100%, reflow: true, box(width: width + 1pt, line)))
}

#block(width: 100%, height: 42mm, below: 0mm, grid(columns: (1fr, 58mm), gutter: 6mm,
  masthead(data.sender.at(0, default: "")),
  faint(9.5pt, sender(data.sender).join("\n"))))
#block(width: 100%, height: 42mm, above: 0mm, below: 0mm, {
  place(text(black, data.addressee.map(in-window).join(linebreak())))
  place(right, block(width: 52mm, align(left, text(9.5pt,
    data.references.map(((label, value)) => [#faint(label) \ #value]).join(parbreak())))))
})

#show regex("[^ \n]{60,}"): word => word.text.clusters().join(box())
#block(above: 0mm, below: 6mm, text(14pt, weight: "semibold", data.subject))

#for part in data.body {
  if type(part) == str { part.split("\n\n").map(par).join() } else {
    grid(columns: 2, gutter: 3mm, align: horizon, image(bytes(part.image), width: 30mm), faint(part.caption))
  }
}

#faint(data.enclosed)
