// Runs the note's box: focus, keys, tags, and the draft that outlasts a reload. The server calls `noteBox.expect`.
window.noteBox ??= (() => {
    let wanted = null; // the box that the server drew last
    let box = null;
    let typedAhead = ""; // after Enter, and before the next answer is there

    const find = name => document.querySelector(`.st-key-${wanted.key}-${name}`);
    const press = name => find(name)?.querySelector("button:enabled")?.click();

    // React notices a value only through the native setter.
    function write(value) {
        Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(box, value);
        box.dispatchEvent(new Event("input", { bubbles: true }));
    }

    function adopt() {
        const found = wanted && find("text")?.querySelector("input");
        if (!found || found === box) return;
        box = found;
        box.dataset.draft = wanted.draft;
        const draft = (sessionStorage.getItem(wanted.draft) ?? box.value) + typedAhead;
        typedAhead = "";
        if (draft !== box.value) write(draft);
        box.focus({ preventScroll: true });
        box.setSelectionRange(box.value.length, box.value.length);
        const desk = document.querySelector(".st-key-reading-desk");
        if (desk.getBoundingClientRect().top < 0) desk.scrollIntoView();
    }

    // What was sent is final, so that later keys cannot change a note or pass an answer that nobody saw.
    function seal() {
        box.dataset.sent = "yes";
        box.readOnly = true;
    }

    function completeTag(event) {
        const before = box.value.slice(0, box.selectionStart);
        const start = before.match(/[#＃]([^\s#＃]*)$/u)?.[1];
        const tag = start === undefined ? null : wanted.tags.find(each => each.startsWith(start.toLowerCase()));
        if (!tag) return;
        event.preventDefault();
        const completed = `${before.slice(0, before.length - start.length)}${tag} `;
        write(completed + box.value.slice(box.selectionStart));
        box.setSelectionRange(completed.length, completed.length);
    }

    function onKey(event) {
        const between = box?.dataset.sent && wanted && event.target === document.body;
        if (!box || (event.target !== box && !between)) return;
        const swallow = () => (event.preventDefault(), event.stopPropagation());
        // While text is composed, as in Japanese, Enter only picks a word. Safari tells so by the code 229.
        if (event.isComposing || event.keyCode === 229) return event.stopPropagation();
        if (box.dataset.sent) {
            if (event.ctrlKey || event.metaKey || !/^(.|Enter|Backspace)$/u.test(event.key)) return;
            swallow();
            if (event.key === "Backspace") typedAhead = typedAhead.slice(0, -1);
            else if (event.key !== "Enter") typedAhead += event.key;
            else if (typedAhead) typedAhead += " ";
            return;
        }
        const step = event.key === "Enter" ? "next" : event.altKey && { ArrowUp: "back", ArrowDown: "skip" }[event.key];
        if (step) {
            swallow();
            if (!event.repeat) press(step);
        } else if (event.key === "Tab" && !event.shiftKey) completeTag(event);
    }

    function onClick(event) {
        if (!box?.isConnected) return;
        const tag = event.target.closest("[data-note-tag]")?.dataset.noteTag;
        if (tag && !box.dataset.sent) {
            write(`${box.value.trimEnd()} #${tag} `.trimStart());
            box.focus();
        } else if (event.target.closest(".st-key-reading-desk [data-testid=stFormSubmitButton] button:enabled")) {
            if (box.dataset.sent) event.stopPropagation();
            seal();
        }
    }

    document.addEventListener("keydown", onKey, true);
    document.addEventListener("click", onClick, true);
    document.addEventListener("input", event => {
        if (event.target === box) sessionStorage.setItem(box.dataset.draft, box.value);
    });
    new MutationObserver(adopt).observe(document.body, { childList: true, subtree: true });

    return {
        expect(next, saved) {
            if (saved && saved.key !== this.forgotten) sessionStorage.removeItem(saved.draft);
            this.forgotten = saved?.key;
            if (!next) typedAhead = "";
            wanted = next;
            adopt();
        },
    };
})();
