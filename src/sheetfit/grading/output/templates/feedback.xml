<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>
<sheetViews><sheetView tabSelected="1" showGridLines="0" workbookViewId="0"><pane ySplit="3" topLeftCell="A4" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<cols>{% for width in widths %}<col min="{{ loop.index }}" max="{{ loop.index }}" width="{{ width }}" customWidth="1"/>{% endfor %}</cols>
<sheetData>{{ rows | safe }}</sheetData>
<pageSetup orientation="landscape" fitToHeight="0"/>
</worksheet>
