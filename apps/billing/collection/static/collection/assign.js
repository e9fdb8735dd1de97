// The search box tells only jQuery of a choice. The preview of whom it is booked to must hear too.
django.jQuery(document).on("select2:select select2:clear", ({ target }) => {
  target.dispatchEvent(new Event("change", { bubbles: true }));
});
