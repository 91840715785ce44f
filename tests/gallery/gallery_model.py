"""What one client's people should be after each request: the oracle of random_test.py.

It follows the manual and shares nothing with the daemon. Metadata here is flat.
"""

import copy
from dataclasses import dataclass, field


def patched(metadata, patch):
    return {name: value for name, value in (metadata | patch).items() if value is not None}


@dataclass
class Template:
    subject: str
    metadata: dict


@dataclass
class People:
    """Each change returns the status that the daemon must give, and one that fails does nothing."""

    subjects: dict = field(default_factory=dict)  # from a name to its metadata
    templates: dict = field(default_factory=dict)  # by id
    names_at_backup: dict = field(default_factory=dict, compare=False)  # by the present name

    @classmethod
    def from_export(cls, lines):
        people = cls()
        for line in lines:
            assert line["id"] not in people.templates, f"{line['id']} is exported twice"
            metadata = people.subjects.setdefault(line["subject"], line.get("metadata", {}))
            assert metadata == line.get("metadata", {}), f"{line['subject']} is split"
            own = line.get("template_metadata", {})
            people.templates[line["id"]] = Template(line["subject"], own)
        return people

    def copy(self):
        return copy.deepcopy(self)

    def back_up(self):
        self.names_at_backup = {name: name for name in self.subjects}
        return self.copy()

    def drop_empty_subjects(self):
        owners = {template.subject for template in self.templates.values()}
        self.subjects = {name: data for name, data in self.subjects.items() if name in owners}
        self.names_at_backup = {name: self.names_at_backup.get(name) for name in self.subjects}

    def reassign(self, name, new_name):
        for template in self.templates.values():
            if template.subject == name:
                template.subject = new_name
        self.drop_empty_subjects()

    def enrol(self, template_id, name, metadata):
        self.subjects[name] = patched(self.subjects.get(name, {}), metadata)
        self.templates[template_id] = Template(name, {})
        return 201

    def edit_subject(self, name, patch):
        if name not in self.subjects:
            return 404
        self.subjects[name] = patched(self.subjects[name], patch)
        return 200

    def rename(self, name, new_name):
        if name not in self.subjects:
            return 404
        if new_name != name and new_name in self.subjects:
            return 409
        self.subjects[new_name] = self.subjects[name]
        self.names_at_backup[new_name] = self.names_at_backup.get(name)
        self.reassign(name, new_name)
        return 200

    def merge(self, name, into):
        if name == into:
            return 400
        if name not in self.subjects or into not in self.subjects:
            return 404
        self.subjects[into] = self.subjects[name] | self.subjects[into]
        self.reassign(name, into)
        return 200

    def erase_subject(self, name):
        if name not in self.subjects:
            return 404
        self.templates = {key: t for key, t in self.templates.items() if t.subject != name}
        self.drop_empty_subjects()
        return 200

    def edit_template(self, template_id, name, patch):
        if template_id not in self.templates:
            return 404
        own = patched(self.templates[template_id].metadata, patch)
        self.templates[template_id] = Template(name, own)
        self.subjects.setdefault(name, {})
        self.drop_empty_subjects()
        return 200

    def erase_template(self, template_id):
        if self.templates.pop(template_id, None) is None:
            return 404
        self.drop_empty_subjects()
        return 204

    def erase_all(self):
        self.templates = {}
        self.drop_empty_subjects()
        return 204
