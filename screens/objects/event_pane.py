"""Events, newest first. Enter shows the whole message."""

from shiftwright.cluster.slim.rows import EventRow
from shiftwright.model.finding import Ref
from shiftwright.screens.dialogs import Notice
from shiftwright.screens.objects.age import age
from shiftwright.screens.objects.watch_pane import WatchPane
from shiftwright.screens.widgets.plain import QUIET, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph
from shiftwright.screens.widgets.table import Table
from shiftwright.text import count


class EventPane(WatchPane[EventRow]):
    def object_of(self, row: EventRow) -> Ref | None:
        kind, name, namespace = row.involved
        return Ref(kind, name, namespace or None) if kind and name else None

    def on_table_chosen(self, chosen: Table.Chosen) -> None:
        chosen.stop()
        event: EventRow = chosen.row
        about = f"{event.object} in {event.namespace}; {count(event.count, 'time')}, last {age(event.time)} ago"
        text = [Paragraph(plain(event.message)), GAP, Paragraph(plain(about, QUIET))]
        self.app.push_screen(Notice(f"{event.type}: {event.reason}", text))
