import re
from functools import partial

import streamlit as st

from judgeforge_core.domain.items import Item, parse_filter
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.monitors import LIVE
from judgeforge_core.services import access
from judgeforge_core.services.analysis import load_ratings
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import erasing, exports, ingest
from judgeforge_core.services.monitoring import onboarding
from judgeforge_core.ui.common import controls, drafts, frame, importing, text, urls
from judgeforge_core.ui.setup import expiry_form, mask_form, privacy, segment_form, send_traces, snippets

frame.open_page("Data", "Four ways in: a file, your bot's traffic over HTTP, its traces, or one item by hand.")
view = urls.view(
    ["Import a file", "Send traffic", "Send traces", "Add one item", "Datasets", *privacy.views()],
    default=None if access.may("edit") else "Datasets",
)
dataset = frame.current()

if view == "Import a file":
    with st.container(horizontal=True):
        if dataset and importing.last_import_at(dataset):
            if load_ratings.labelled_metrics(dataset):
                urls.link("runs", "See how far a judge agrees with these labels")
            urls.link("score", "Score this file")
            urls.link("explorer", "Look at the items")
    importing.form()

elif view == "Send traffic":
    urls.link("data", "Is the bot traced already? Send its OpenTelemetry traces", view="Send traces")
    snippets.show(onboarding.traffic_dataset_name(dataset))

elif view == "Send traces":
    send_traces.show(onboarding.traffic_dataset_name(dataset))

elif view == "Add one item" and not access.may("edit"):
    controls.say_who_may("add an item")
elif view == "Add one item":
    draft = drafts.open_form("new item", stored=None)
    default = dataset.name if dataset and not dataset.simulated else LIVE
    name = st.text_input("Add to the dataset", max_chars=100, **draft.following("dataset", default))
    fields = {
        field: st.text_area(field.capitalize(), height=80, **draft.widget(field)) or None
        for field in ("input", "output", "reference", "context")
    }
    metadata = st.text_area("Metadata, one KEY=VALUE to a line", height=70, **draft.widget("metadata"))
    pressed = st.button("Add", type="primary", help="The dataset's monitor judges it, if it has one.")
    if pressed:
        with text.problems():
            tags = [parse_filter(line).partition("=") for line in metadata.splitlines() if line.strip()]
            item = ingest.add_one(name, Item.parse(fields | {"metadata": {key: value for key, _, value in tags}}))
            draft.close()
            urls.go("explorer", dataset=datasets.get(name).name, item=item)

elif view == privacy.VIEW:
    privacy.show()

else:
    kinds = {"live": "live traffic", "file": "file", "golden": "golden set"}
    text.table(
        [
            {
                "Dataset": each.name,
                "Kind": f"{kinds[each.kind]}, simulated" if each.simulated else kinds[each.kind],
                "Items": datasets.size_in_words(each),
                "About": each.description,
            }
            for each in datasets.listing()
        ]
    )
    dataset = frame.need_dataset()
    segment_form.show(dataset)
    mask_form.show(dataset)
    expiry_form.show(dataset)
    if not access.may("edit"):
        st.stop()
    text.heading(f"Export {dataset.name}")
    formats: dict[str, exports.Format] = {"CSV": "csv", "JSON Lines": "jsonl"}
    file_format = formats[st.radio("Format", list(formats), horizontal=True)]
    with st.container(horizontal=True):
        for part in exports.COLUMNS:
            file_name = f"{re.sub(r'[^A-Za-z0-9_.-]+', '-', dataset.name)}-{part}.{file_format}"
            too_large = datasets.size(dataset, exports.MOST_DOWNLOADED + 1) > exports.MOST_DOWNLOADED
            controls.download(
                part.capitalize(),
                partial(exports.download, dataset, part, file_format),
                file_name,
                disabled=too_large,
            )
    st.caption(f"Beyond {exports.MOST_DOWNLOADED:,} items use `judgeforge export` or `/api/export`, which stream.")
    if not access.may("administer"):
        st.stop()
    deleting = st.expander("Delete this dataset", on_change="rerun")
    if deleting.open:
        with deleting:
            copies = erasing.copies(dataset)
            with_copies = bool(copies) and st.checkbox(plain(f"Also delete the {copies}"), key=f"copies:{dataset.id}")
            extent = erasing.extent(dataset, with_copies=with_copies)
            text.alert(
                "warning",
                f"This deletes {extent}, with all scores, labels and calls. It cannot be undone. "
                + erasing.consequences(dataset),
            )
            if st.button("Delete for good", disabled=st.text_input("Type its name to confirm").strip() != dataset.name):
                erasing.erase_dataset(dataset, with_copies=with_copies)
                urls.put(dataset=None)
                text.done(f"{dataset.name} is deleted.")
