<?xml version="1.0" encoding="UTF-8"?>{% load l10n %}{% localize off %}
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02">
  <BkToCstmrStmt>
    <GrpHdr><MsgId>{{ reference }}</MsgId><CreDtTm>{{ day.isoformat }}T23:00:00</CreDtTm></GrpHdr>
    <Stmt>
      <Id>{{ reference }}</Id>
      <CreDtTm>{{ day.isoformat }}T23:00:00</CreDtTm>
      <Acct><Id><IBAN>{{ account }}</IBAN></Id></Acct>
      {% for code, amount in balances.items %}
      <Bal>
        <Tp><CdOrPrtry><Cd>{{ code }}</Cd></CdOrPrtry></Tp>
        <Amt Ccy="EUR">{{ amount }}</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <Dt><Dt>{{ day.isoformat }}</Dt></Dt>
      </Bal>
      {% endfor %}
      {% for order, returned in entries %}
      <Ntry>
        <Amt Ccy="EUR">{{ order.amount }}</Amt>
        <CdtDbtInd>{{ returned|yesno:"DBIT,CRDT" }}</CdtDbtInd>
        <RvslInd>{{ returned|yesno:"true,false" }}</RvslInd>
        <Sts>BOOK</Sts>
        <BookgDt><Dt>{{ day.isoformat }}</Dt></BookgDt>
        <AcctSvcrRef>{{ reference }}-{{ forloop.counter }}</AcctSvcrRef>
        <BkTxCd/>
        <NtryDtls>
          <TxDtls>
            <Refs><EndToEndId>{{ order.id }}</EndToEndId></Refs>
            <RltdPties>
              <Dbtr><Nm>{{ order.customer.name }}</Nm></Dbtr>
              <DbtrAcct><Id><IBAN>{{ order.iban }}</IBAN></Id></DbtrAcct>
            </RltdPties>
            {% if returned %}<RtrInf><Rsn><Cd>AM04</Cd></Rsn></RtrInf>{% endif %}
          </TxDtls>
        </NtryDtls>
      </Ntry>
      {% endfor %}
      {% if payout %}
      <Ntry>
        <Amt Ccy="EUR">{{ payout }}</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <Sts>BOOK</Sts>
        <BookgDt><Dt>{{ day.isoformat }}</Dt></BookgDt>
        <AcctSvcrRef>{{ reference }}-0</AcctSvcrRef>
        <BkTxCd/>
        <NtryDtls>
          <TxDtls>
            <RltdPties><Dbtr><Nm>{{ provider }}</Nm></Dbtr></RltdPties>
            <RmtInf><Ustrd>{{ reference }}</Ustrd></RmtInf>
          </TxDtls>
        </NtryDtls>
      </Ntry>
      {% endif %}
    </Stmt>
  </BkToCstmrStmt>
</Document>
{% endlocalize %}
