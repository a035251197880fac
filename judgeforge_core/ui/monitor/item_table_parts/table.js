// A plain click on a link is handed to the page, which spares loading the app anew. Any other click is the browser's.
export default function ({ data, parentElement, setTriggerValue }) {
    const box = parentElement.querySelector(".item-table");
    const focused = box.contains(document.activeElement) && document.activeElement.id;
    box.innerHTML = data.html;
    if (focused) document.getElementById(focused)?.focus();
    box.onclick = event => {
        const link = event.target.closest("a") ?? event.target.closest("tbody")?.querySelector("a");
        if (!link || event.ctrlKey || event.metaKey || event.shiftKey || String(getSelection())) return;
        event.preventDefault();
        if (link.closest("tbody")) box.closest("[data-testid=stMain]")?.scrollTo(0, 0);
        setTriggerValue("followed", link.search.slice(1));
    };
}
