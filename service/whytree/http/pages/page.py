"""The decision page: what each of its buttons leads to."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlencode

from whytree.errors import InputError, MissingExtraError
from whytree.explain.change_options import named_range
from whytree.explain.wording import Wording
from whytree.http.pages.decision import Decision, decide
from whytree.http.pages.fields import Field, read_field
from whytree.http.pages.form import Form, Posted, applied_change, control, posted_values
from whytree.http.pages.html import html_answer
from whytree.http.pages.receipts import Receipt, Receipts, digest
from whytree.http.transport.answer import Answer
from whytree.serving.call import Call
from whytree.serving.served_model import ServedModel
from whytree.serving.service import Service
from whytree.templates import render


class Address(NamedTuple):
    """All that the page's URL holds. A person's details are posted, so no URL has them."""

    model: str
    version: str  # empty for whichever is live
    lang: str

    @property
    def query(self) -> str:
        return "?" + urlencode({name: value for name, value in self._asdict().items() if value})


@dataclass
class Page:
    """The page of one model, for one request."""

    service: Service
    receipts: Receipts
    served: ServedModel
    address: Address
    versions: list[int]
    live_version: int
    call: Call
    is_posted: bool

    def example(self) -> Answer:
        """Returns the page that a visitor first sees."""
        return self._decided(Form.example(self.served.description), is_example=True)

    def answer(self, posted: Posted) -> Answer:
        """Returns the answer to a posted form."""
        receipt = self.receipts.read(control(posted, "receipt"))
        chosen = self._chosen_address(posted, receipt)
        if chosen != self.address:  # the browser posts the same form there
            location = self.service.settings.home + chosen.query
            return Answer.of(b"", [(b"location", location.encode())], 307)

        description = self.served.description
        form = Form.posted(description, posted)
        button = control(posted, "button")
        if button == "clear":
            return self._render(Form.empty(description))

        is_edited = digest(posted_values(posted)) != receipt.decided
        is_example = receipt.is_example and not is_edited
        if receipt.model not in ("", self.served.name):
            return self._from_other_model(form, is_example)
        change = applied_change(posted)
        if change:
            return self._decided(form.with_values(change), is_example)
        if button != "show":
            return self._decided(form)
        if is_edited:
            return self._render(form)
        earlier = receipt if self._was_observed(receipt) else None
        return self._decided(form, is_example, earlier)

    def _was_observed(self, receipt: Receipt) -> bool:
        """Returns whether a receipt's decision was this file's, and is logged if it must be."""
        if self.call.log and not receipt.reference:
            return False
        return receipt.sha256 == self.served.model.sha256

    def _chosen_address(self, posted: Posted, receipt: Receipt) -> Address:
        """Returns the address that the menus name, if the form has them."""
        model = control(posted, "model")
        if not model:
            return self.address
        version = control(posted, "version") if model == receipt.model else ""
        return Address(model, version, control(posted, "lang") or self.address.lang)

    def _from_other_model(self, form: Form, is_example: bool) -> Answer:
        """Keeps what was typed in the columns that this model has too, for the user to check."""
        if is_example or not any(form.values.values()):
            return self.example()
        return self._render(Form.empty(self.served.description).with_values(form.values))

    def _decided(
        self, form: Form, is_example: bool = False, earlier: Receipt | None = None
    ) -> Answer:
        """Returns the page with the form's decision, or with what stands in its way."""
        fields = self._fields(form)
        if self._range_error(form) or any(field.error for field in fields):
            return self._render(form, 422)
        if all(field.is_blank for field in fields):
            if is_example:  # every column's commonest value may be too rare to show
                return self._render(form)
            return self._render(form, 422, problem=self._wording.say("need_any"))

        # The example is nobody's decision, and one that is shown again was observed the first time.
        call = None if is_example or earlier else self.call
        try:
            decision = decide(self.served, form, self.address.lang, call)
        except InputError as error:
            return self._render(form, 422, problem=error.problem)
        except MissingExtraError as error:  # the page still leads to the other models
            return self._render(form, 501, problem=str(error))

        reference = earlier.reference if earlier else ""
        if call and call.log:
            reference = call.id.decode(errors="replace")
        sha256 = self.served.model.sha256
        decided = digest({field.column.name: field.text for field in fields})
        receipt = Receipt(self.served.name, sha256, decided, is_example, reference)
        return self._render(form, decision=decision, receipt=receipt)

    @cached_property
    def _wording(self) -> Wording:
        language = self.served.model.languages.choose(self.address.lang)
        return Wording(self.served.description, language)

    def _fields(self, form: Form) -> list[Field]:
        columns = self.served.description.columns
        return [read_field(self._wording, column, form.values[column.name]) for column in columns]

    def _range_error(self, form: Form) -> str:
        """Writes what is wrong with a regression's wanted range, if anything is."""
        try:
            if form.towards and not self.served.description.target.classes:
                named_range(form.towards)
        except InputError:
            return self._wording.say("need_range")
        return ""

    def _render(
        self,
        form: Form,
        status: int = 200,
        problem: str = "",
        decision: Decision | None = None,
        receipt: Receipt | None = None,
    ) -> Answer:
        receipt = receipt or Receipt(self.served.name)
        text = render(
            "page.html",
            home=self.service.settings.home,
            has_key=bool(self.service.key),
            models=list(self.service.registry.live),
            languages=self.service.registry.languages,
            versions=self.versions,
            live_version=self.live_version,
            address=self.address,
            served=self.served,
            description=self.served.description,
            language=self._wording.language,
            code=self.address.lang,
            form=form,
            fields=self._fields(form),
            range_error=self._range_error(form),
            problem=problem,
            decision=decision,
            receipt=receipt,
            signed_receipt=self.receipts.write(receipt),
        )
        return html_answer(text, status, self.is_posted)
